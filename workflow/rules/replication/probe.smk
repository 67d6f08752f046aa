# Figure 3: the SVM probe, and the two dictionaries on show.


def probed_cell(wildcards):
    return Cell(CONFIG, source_name(wildcards), "SDL-D L")


use rule heavy as probe with:
    input:
        data=DATASET,
        tuned=lambda w: path_of(TUNED, probed_cell(w)),
    output:
        f"{RESULTS}/probe/{{source}}/mu{{mu}}.npz",
    resources:
        mem_mb=growing(1500),
        runtime=growing(5),
    params:
        code=["sdlrepro.replication.probe.probe"],
        mu=lambda w: float(w.mu),
        settings=lambda w: plan.figure3_settings(CONFIG, probed_cell(w)),
        svm_costs=CONFIG.figure3.svm_costs,
        seed=seed_for("probe", "source"),


use rule probe as train_one_vs_all with:
    output:
        atoms=f"{RESULTS}/probe/{{source}}/dictionaries.npz",
    params:
        code=["sdlrepro.replication.probe.train_one_vs_all"],
        mu=None,
        svm_costs=None,
        name=lambda _: CONFIG.figure3.dictionary_class,
        seed=seed_for("one against all", "source"),


PROBE_POINTS = expand(
    rules.probe.output[0], source=slug(CONFIG.probe_dataset), mu=CONFIG.figure3.mu
)


use rule light as render_figure3 with:
    input:
        dictionaries=rules.train_one_vs_all.output[0].format(source=slug(CONFIG.dictionary_dataset)),
        probe=PROBE_POINTS,
    output:
        figure=figure_files("figure3", "Results"),
        csv=f"{PAPER}/figure3.csv",
    params:
        code=["sdlrepro.replication.figures.figure3"],
        titles=(CONFIG.title(CONFIG.dictionary_dataset), CONFIG.title(CONFIG.probe_dataset)),
