# Figure 3's models: the SVM probe, and the two dictionaries on show.


rule probe:
    input:
        data=DATASET,
        tuned=lambda w: tuned(source_name(w), "SDL-D L"),
        marker=marker_for("probe"),
    output:
        f"{RESULTS}/probe/{{source}}/mu{{mu}}.json",
    log:
        f"{LOGS}/probe/{{source}}-mu{{mu}}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=lambda w: cell_at(source_name(w), "SDL-D L").figure3_settings,
        svm_costs=CONFIG.figure3.svm_costs,
        seed=seed_for("probe", "source"),
    script:
        "../scripts/probe.py"


rule train_one_vs_all:
    input:
        data=DATASET,
        tuned=lambda w: tuned(source_name(w), "SDL-D L"),
        marker=marker_for("train_one_vs_all"),
    output:
        f"{RESULTS}/probe/{{source}}/dictionaries.npz",
    log:
        f"{LOGS}/train_one_vs_all/{{source}}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(5),
    params:
        settings=lambda w: cell_at(source_name(w), "SDL-D L").figure3_settings,
        class_name=lambda _: CONFIG.figure3.dictionary_class,
        seed=seed_for("one against all", "source"),
    script:
        "../scripts/train_one_vs_all.py"


PROBE_POINTS = expand(
    rules.probe.output[0], source=slug(CONFIG.probe_dataset), mu=CONFIG.figure3.mu
)
