# The comparison: every column on every split of every data set, in a job of its own.

from dataclasses import replace

EVALUATION = CONFIG.comparison
SPLIT_RUN = f"{RESULTS}/evaluation/{{source}}/{{column}}/{{split}}.npz"
DRAWS = {name: {draw.name: draw for draw in CONFIG.draws(name)} for name in CONFIG.datasets}
SPLITS = list(DRAWS[CONFIG.datasets[0]])
PICTURED_SPLIT = SPLITS[-EVALUATION.n_splits]  # number 0, with the most samples


def split_plan(wildcards):
    return replace(cell(wildcards), draw=DRAWS[source_name(wildcards)][wildcards.split]).plan


rule evaluate_split:
    """As `evaluate`, through all the stages. If it fails, the table is written with a gap."""
    input:
        data=DATASET,
        files=lambda w: by_content(*cell(w).entry.files),
    output:
        SPLIT_RUN,
    resources:
        mem_mb=growing(lambda w: split_plan(w).entry.mem_mb),
        runtime=growing(lambda w: split_plan(w).entry.runtime),
    params:
        code=lambda w: split_plan(w).code,
        run=lambda w: split_plan(w).run,
    script:
        "../../scripts/call_or_give_up.py"


use rule light as list_splits with:
    input:
        data=lambda w: DATASET.format(source=slug(source_name(w))),
        runs=lambda w: paths(
            SPLIT_RUN, [one for one in CELLS if one.dataset == source_name(w)], split=SPLITS
        ),
    output:
        splits=f"{PAPER}/splits/{{folder}}.csv",
        classes=f"{PAPER}/classes/{{folder}}.csv" if HAS_CLASSES else [],
        predictions=expand(
            f"{PREDICTIONS}-splits.csv",
            column=map(column_slug, CONFIG.columns),
            allow_missing=True,
        ),
    params:
        code=["sdlrepro.benchmark.report.comparison.list_splits"],
        draws=lambda w: list(DRAWS[source_name(w)].values()),


use rule render_mistakes as render_split_mistakes with:
    input:
        data=lambda w: path_of(DATASET, cell(w)),
        run=lambda w: SPLIT_RUN.format(**cell(w).wildcards, split=PICTURED_SPLIT),
    output:
        overview=[inspected(f"-split0-{OVERVIEW}.png", OVERVIEW)],
        mistakes=[inspected("-split0-mistakes.png", "mistakes")],
    params:
        title=lambda w: f"{COLUMN_NAMES[w.column]} on {CONFIG.title(source_name(w))}, split 0",


PICTURES = ["critical_difference", "pairs", "time"]
PICTURES += ["learning_curves"] * (len(EVALUATION.n_per_class or []) > 1)


use rule light as render_comparison with:
    input:
        runs=paths(SPLIT_RUN, CELLS, split=SPLITS),
    output:
        table_files("comparison", "Comparison"),
        **{name: figure_files(name, "Comparison") for name in PICTURES},
        scores=shown("scores", "csv", "Comparison"),
    params:
        code=["sdlrepro.benchmark.report.comparison.render_comparison"],
        evaluation=lambda _: EVALUATION,
        task=CONFIG.task,
        titles=CONFIG.titles,


COMPARISON_ARTIFACTS = [
    *rules.render_comparison.output,
    *expand(rules.list_splits.output.splits, folder=map(folder_name, CONFIG.datasets)),
    *paths(f"{PREDICTIONS}-split0-mistakes.png", CELLS),
]
# What a run without a target makes. The replication may change both.
ARTIFACTS = COMPARISON_ARTIFACTS if CONFIG.evaluation else TABLE1_ARTIFACTS
MODELS_AND_MISTAKES = [] if CONFIG.evaluation else TAKEAWAYS


rule comparison:
    """Every column over repeated splits: the table, its figures, and all that lies behind them."""
    input:
        COMPARISON_ARTIFACTS,


use rule light as record_provenance with:
    input:
        artifacts=lambda _: ARTIFACTS,
    output:
        f"{PAPER}/provenance.json",
    params:
        code=["sdlrepro.pipeline.provenance.provenance"],
        config=CONFIG.stated,
