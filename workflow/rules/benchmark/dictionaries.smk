# Table 1's dictionary methods: tune, cross-validate, retrain the best few, train sets, and vote.

TUNED = f"{RESULTS}/tuning/{{source}}/{{column}}.json"
GRID_POINT = f"{RESULTS}/cross_validation/{{source}}/{{column}}-k{{k}}-kappa{{kappa}}.json"
TEST_SCORE = f"{RESULTS}/scores/{{source}}/{{column}}.json"
CELL_MODEL = f"{RESULTS}/models/{{source}}/{{column}}.npz"
# The final sets may be trained again: `again` is empty for the first seed, and then -seed2, ….
SEED_SCORE = f"{RESULTS}/scores/{{source}}/{{column}}{{again}}.json"
SEED_MODEL = f"{RESULTS}/models/{{source}}/{{column}}{{again}}.npz"
SEARCHED_COLUMNS = DICTIONARY_COLUMNS if CONFIG.grid.has_choice else NOTHING
GRID = {"k": sorted(CONFIG.grid.n_components), "kappa": sorted(CONFIG.grid.kappa)}


def tuned(dataset, column):
    return TUNED.format(**cell_at(dataset, column).wildcards)


def rec_tuning(wildcards):
    method = cell(wildcards).column.method
    return [] if method == method.rec else tuned(source_name(wildcards), method.rec.name)


def finalists(one):
    return paths(rules.retrain_finalist.output[0], [one], place=range(1, one.n_finalists + 1))


def ranking(one):
    """The file that orders the points of a cell's final sets."""
    last = rules.rank_finalists if one.n_finalists else rules.rank_grid
    return last.output[0].format(**one.wildcards)


def every_score(cells):
    """The test score of each cell with each of its seeds."""
    return [
        SEED_SCORE.format(**one.wildcards, again=f"-seed{seed}" * (seed > 1))
        for one in cells
        for seed in range(1, one.n_repeats + 1)
    ]


rule tune:
    """Choose λ₂ with REC; then, given that, λ₀ for SDL-G, and λ₀ and μ for SDL-D."""
    input:
        data=DATASET,
        rec=rec_tuning,
    output:
        TUNED,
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
        "../../scripts/benchmark/tune.py"


rule cross_validate:
    """Score one method at one (k, κ) on every fold."""
    input:
        data=DATASET,
        tuned=TUNED,
    output:
        GRID_POINT,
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
        seeds=lambda w: cell(w).fold_seeds,
    script:
        "../../scripts/benchmark/cross_validate.py"


rule rank_grid:
    input:
        points=expand(GRID_POINT, **GRID, allow_missing=True),
    output:
        f"{RESULTS}/ranking/{{source}}/{{column}}.json",
    localrule: True
    script:
        "../../scripts/benchmark/rank_grid.py"


rule retrain_finalist:
    """Score one of the cheap search's best points without its caps on samples and steps."""
    input:
        data=DATASET,
        tuned=TUNED,
        ranking=rules.rank_grid.output[0],
    output:
        f"{RESULTS}/finalists/{{source}}/{{column}}-place{{place}}.json",
    priority: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(20),
    params:
        settings=lambda w: cell(w).settings,
        folds=lambda w: cell(w).finalist_folds,
        seeds=lambda w: cell(w).fold_seeds,
    script:
        "../../scripts/benchmark/retrain_finalist.py"


rule rank_finalists:
    input:
        ranking=rules.rank_grid.output[0],
        points=lambda w: finalists(cell(w)),
    output:
        f"{RESULTS}/final_ranking/{{source}}/{{column}}.json",
    localrule: True
    script:
        "../../scripts/benchmark/rank_finalists.py"


rule train_set:
    """Train one set of models on the whole training set. `sdlrepro.load` opens it."""
    input:
        data=DATASET,
        tuned=TUNED,
        ranking=lambda w: ranking(cell(w)),
    output:
        f"{RESULTS}/models/{{source}}/{{column}}{{again}}-rank{{rank}}.npz",
    wildcard_constraints:
        column=SEARCHED_COLUMNS,
    priority: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        settings=lambda w: cell(w).settings,
        seed=lambda w: cell(w).set_seeds(w.again)[int(w.rank) - 1],
    script:
        "../../scripts/benchmark/train_set.py"


RANKS = range(1, CONFIG.grid.n_best + 1)
SETS = expand(rules.train_set.output[0], rank=RANKS, allow_missing=True)


rule vote:
    """Let the finished sets vote on the test set."""
    input:
        data=DATASET,
        models=SETS,
    output:
        score=SEED_SCORE,
        model=SEED_MODEL,
    wildcard_constraints:
        column=SEARCHED_COLUMNS,
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        label=lambda w: cell(w).label,
    script:
        "../../scripts/benchmark/vote.py"


rule train_and_vote:
    """A grid of one point needs no search, so one job trains the sets and scores their vote."""
    input:
        data=DATASET,
        tuned=TUNED,
    output:
        score=SEED_SCORE,
        model=SEED_MODEL,
        sets=SETS,
    wildcard_constraints:
        column=NOTHING if CONFIG.grid.has_choice else DICTIONARY_COLUMNS,
    resources:
        mem_mb=growing(1500),
        runtime=growing(15 * len(RANKS)),
    params:
        label=lambda w: cell(w).label,
        settings=lambda w: cell(w).set_settings,
        seeds=lambda w: cell(w).set_seeds(w.again),
    script:
        "../../scripts/benchmark/train_and_vote.py"
