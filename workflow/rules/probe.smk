# Figure 3's models: the SVM probe, and the two dictionaries on show.

PROBE_DATASET = config["figure3"]["probe_dataset"] or config["datasets"][-1]
DICTIONARY_DATASET = config["figure3"]["dictionary_dataset"] or config["datasets"][0]


def figure3_options(wildcards):
    options = training_options(SOURCE_NAMES[wildcards.source], "SDL-D L")
    return options | pick(config["figure3"], "n_components", "kappa", "max_iter")


rule probe:
    input:
        data=DATASET,
        tuned=lambda w: tuned(w.source, "SDL-D L"),
    output:
        f"{RESULTS}/probe/{{source}}/mu{{mu}}.json",
    log:
        f"{LOGS}/probe/{{source}}-mu{{mu}}.log",
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        options=figure3_options,
        svm_costs=config["figure3"]["svm_costs"],
        seed=seed_for("probe", "source"),
        code=code_of("probe"),
    script:
        "../scripts/probe.py"


rule train_one_vs_all:
    input:
        data=DATASET,
        tuned=lambda w: tuned(w.source, "SDL-D L"),
    output:
        f"{RESULTS}/probe/{{source}}/dictionaries.npz",
    log:
        f"{LOGS}/train_one_vs_all/{{source}}.log",
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(5),
    params:
        options=figure3_options,
        class_name=config["figure3"]["dictionary_class"],
        seed=seed_for("one against all", "source"),
        code=code_of("train_one_vs_all"),
    script:
        "../scripts/train_one_vs_all.py"


PROBE_SCORES = expand(
    rules.probe.output[0], source=slug(PROBE_DATASET), mu=sorted(config["figure3"]["mu"])
)
