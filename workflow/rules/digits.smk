# Table 1's dictionaries: tune, cross-validate, rank, train the best sets, and vote.

TUNED = f"{RESULTS}/tuning/{{source}}/{{method}}.json"
FOLD_SCORES = f"{RESULTS}/cross_validation/{{source}}/k{{k}}-kappa{{kappa}}-fold{{fold}}.json"
TEST_SCORE = f"{RESULTS}/scores/{{source}}/{{method}}.json"


def tuned(source, method):
    return f"{RESULTS}/tuning/{source}/{METHOD_SLUGS[method]}.json"


def fold_scores(source):
    return expand(
        FOLD_SCORES,
        source=source,
        k=sorted(config["grid"]["n_components"]),
        kappa=sorted(config["grid"]["kappa"]),
        fold=range(config["cross_validation"]["folds"]),
    )


def rec_tuning(wildcards):
    method = METHOD_NAMES[wildcards.method]
    return [] if method == rec_of(method) else tuned(wildcards.source, rec_of(method))


rule tune:
    """Choose λ₂ with REC; then, given that, λ₀ for SDL-G, and λ₀ and μ for SDL-D."""
    input:
        data=DATASET,
        rec=rec_tuning,
    output:
        TUNED,
    log:
        f"{LOGS}/tune/{{source}}-{{method}}.log",
    priority: 2
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        method=lambda w: METHOD_NAMES[w.method],
        options=options_of,
        grid=lambda w: config["tuning"]["search"][METHODS[METHOD_NAMES[w.method]]["method"]],
        tuning={key: value for key, value in config["tuning"].items() if key != "search"},
        seed=seed_for("tuning", "source"),
        code=code_of("tune"),
    script:
        "../scripts/tune.py"


rule cross_validate:
    """Score every method at one (k, κ) on one fold."""
    input:
        data=DATASET,
        tuned=lambda w: [tuned(w.source, method) for method in sorted(config["methods"])],
    output:
        FOLD_SCORES,
    log:
        f"{LOGS}/cross_validate/{{source}}-k{{k}}-kappa{{kappa}}-fold{{fold}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        options=lambda w: {
            method: training_options(SOURCE_NAMES[w.source], method)
            for method in sorted(config["methods"])
        },
        budget=config["cross_validation"],
        fold_seed=seed_for("folds", "source"),
        seed=seed_for("cross-validation", "source", "k", "kappa", "fold"),
        code=code_of("cross_validate"),
    script:
        "../scripts/cross_validate.py"


rule rank_pairs:
    input:
        scores=lambda w: fold_scores(w.source),
    output:
        f"{RESULTS}/ranking/{{source}}/{{method}}.json",
    log:
        f"{LOGS}/rank_pairs/{{source}}-{{method}}.log",
    localrule: True
    params:
        method=lambda w: METHOD_NAMES[w.method],
        code=code_of("rank_pairs"),
    script:
        "../scripts/rank_pairs.py"


rule train_set:
    """Train one set of pairwise models on the whole training set. `sdlrepro.load` opens it."""
    input:
        data=DATASET,
        tuned=TUNED,
        ranking=rules.rank_pairs.output[0],
    output:
        f"{RESULTS}/models/{{source}}/{{method}}-rank{{rank}}.npz",
    log:
        f"{LOGS}/train_set/{{source}}-{{method}}-rank{{rank}}.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        method=lambda w: METHOD_NAMES[w.method],
        options=options_of,
        seed=seed_for("final set", "source", "method", "rank"),
        code=code_of("train_set"),
    script:
        "../scripts/train_set.py"


rule vote:
    """Let the finished sets vote on the test set."""
    input:
        data=DATASET,
        models=expand(
            rules.train_set.output[0],
            rank=range(1, config["grid"]["n_best"] + 1),
            allow_missing=True,
        ),
    output:
        TEST_SCORE,
    log:
        f"{LOGS}/vote/{{source}}-{{method}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        code=code_of("vote"),
    script:
        "../scripts/vote.py"
