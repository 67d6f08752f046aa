# Figure 3: the SVM probe, and the two dictionaries on show.

from sdlrepro.replication import plan


rule probe:
    input:
        data=DATASET,
        tuned=lambda w: tuned(source_name(w), "SDL-D L"),
    output:
        f"{RESULTS}/probe/{{source}}/mu{{mu}}.json",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings=lambda w: plan.figure3_settings(CONFIG, cell_at(source_name(w), "SDL-D L")),
        svm_costs=CONFIG.figure3.svm_costs,
        seed=seed_for("probe", "source"),
    script:
        "../../scripts/replication/probe.py"


rule train_one_vs_all:
    input:
        data=DATASET,
        tuned=lambda w: tuned(source_name(w), "SDL-D L"),
    output:
        f"{RESULTS}/probe/{{source}}/dictionaries.npz",
    resources:
        mem_mb=growing(1500),
        runtime=growing(5),
    params:
        settings=lambda w: plan.figure3_settings(CONFIG, cell_at(source_name(w), "SDL-D L")),
        class_name=lambda _: CONFIG.figure3.dictionary_class,
        seed=seed_for("one against all", "source"),
    script:
        "../../scripts/replication/train_one_vs_all.py"


PROBE_POINTS = expand(
    rules.probe.output[0], source=slug(CONFIG.probe_dataset), mu=CONFIG.figure3.mu
)


rule render_figure3:
    input:
        dictionaries=rules.train_one_vs_all.output[0].format(source=slug(CONFIG.dictionary_dataset)),
        probe=PROBE_POINTS,
    output:
        figure_files("figure3", "Results"),
        csv=f"{PAPER}/figure3.csv",
    localrule: True
    params:
        titles=(CONFIG.title(CONFIG.dictionary_dataset), CONFIG.title(CONFIG.probe_dataset)),
        solver=solver_names(CONFIG, [CONFIG.probe_dataset]),
    script:
        "../../scripts/replication/render_figure3.py"
