# Table 1's dictionary methods: tune, cross-validate, rank, train the best sets, and vote.

TUNED = f"{RESULTS}/tuning/{{source}}/{{column}}.json"
GRID_POINT = f"{RESULTS}/cross_validation/{{source}}/{{column}}-k{{k}}-kappa{{kappa}}.json"
TEST_SCORE = f"{RESULTS}/scores/{{source}}/{{column}}.json"
CELL_MODEL = f"{RESULTS}/models/{{source}}/{{column}}.npz"
SEARCHED_COLUMNS = DICTIONARY_COLUMNS if CONFIG.grid.has_choice else NOTHING
GRID = {"k": sorted(CONFIG.grid.n_components), "kappa": sorted(CONFIG.grid.kappa)}


def tuned(dataset, column):
    return TUNED.format(**cell_at(dataset, column).wildcards)


def rec_tuning(wildcards):
    method = cell(wildcards).column.method
    return [] if method == method.rec else tuned(source_name(wildcards), method.rec.name)


def fold_seeds(w):
    folds = range(CONFIG.cross_validation.folds)
    return [CONFIG.seed_for("cross-validation", w.source, w.k, w.kappa, fold) for fold in folds]


rule tune:
    """Choose λ₂ with REC; then, given that, λ₀ for SDL-G, and λ₀ and μ for SDL-D."""
    input:
        data=DATASET,
        rec=rec_tuning,
        marker=marker_for("tune"),
    output:
        TUNED,
    log:
        f"{LOGS}/tune/{{source}}-{{column}}.log",
    wildcard_constraints:
        column=DICTIONARY_COLUMNS,
    priority: 2
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        label=lambda w: cell(w).label,
        settings=lambda w: cell(w).tuning_settings,
        search=lambda w: cell(w).column.search,
        folds=lambda w: cell(w).tuning_folds,
    script:
        "../scripts/tune.py"


rule cross_validate:
    """Score one method at one (k, κ) on every fold."""
    input:
        data=DATASET,
        tuned=TUNED,
        marker=marker_for("cross_validate"),
    output:
        GRID_POINT,
    log:
        f"{LOGS}/cross_validate/{{source}}-{{column}}-k{{k}}-kappa{{kappa}}.log",
    wildcard_constraints:
        column=DICTIONARY_COLUMNS,
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        label=lambda w: cell(w).label,
        settings=lambda w: cell(w).grid_settings(int(w.k), float(w.kappa)),
        skips_path=lambda w: cell(w).grid_skips_path,
        folds=lambda w: cell(w).grid_folds,
        seeds=fold_seeds,
    script:
        "../scripts/cross_validate.py"


rule rank_grid:
    input:
        points=expand(GRID_POINT, **GRID, allow_missing=True),
        marker=marker_for("rank_grid"),
    output:
        f"{RESULTS}/ranking/{{source}}/{{column}}.json",
    log:
        f"{LOGS}/rank_grid/{{source}}-{{column}}.log",
    localrule: True
    script:
        "../scripts/rank_grid.py"


rule train_set:
    """Train one set of models on the whole training set. `sdlrepro.load` opens it."""
    input:
        data=DATASET,
        tuned=TUNED,
        ranking=rules.rank_grid.output[0],
        marker=marker_for("train_set"),
    output:
        f"{RESULTS}/models/{{source}}/{{column}}-rank{{rank}}.npz",
    log:
        f"{LOGS}/train_set/{{source}}-{{column}}-rank{{rank}}.log",
    wildcard_constraints:
        column=SEARCHED_COLUMNS,
    priority: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        settings=lambda w: cell(w).settings,
        seed=seed_for("final set", "source", "column", "rank"),
    script:
        "../scripts/train_set.py"


RANKS = range(1, CONFIG.grid.n_best + 1)
SETS = expand(rules.train_set.output[0], rank=RANKS, allow_missing=True)


rule vote:
    """Let the finished sets vote on the test set."""
    input:
        data=DATASET,
        models=SETS,
        marker=marker_for("vote"),
    output:
        score=TEST_SCORE,
        model=CELL_MODEL,
    log:
        f"{LOGS}/vote/{{source}}-{{column}}.log",
    wildcard_constraints:
        column=SEARCHED_COLUMNS,
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        label=lambda w: cell(w).label,
    script:
        "../scripts/vote.py"


rule train_and_vote:
    """A grid of one point needs no search, so one job trains the sets and scores their vote."""
    input:
        data=DATASET,
        tuned=TUNED,
        marker=marker_for("train_and_vote"),
    output:
        score=TEST_SCORE,
        model=CELL_MODEL,
        sets=SETS,
    log:
        f"{LOGS}/train_and_vote/{{source}}-{{column}}.log",
    wildcard_constraints:
        column=NOTHING if CONFIG.grid.has_choice else DICTIONARY_COLUMNS,
    resources:
        mem_mb=growing(1500),
        runtime=growing(15 * len(RANKS)),
    params:
        label=lambda w: cell(w).label,
        settings=lambda w: cell(w).set_settings,
        seeds=lambda w: [CONFIG.seed_for("final set", w.source, w.column, n) for n in RANKS],
    script:
        "../scripts/train_and_vote.py"
