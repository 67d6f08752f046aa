# Table 1, the validation scores behind it, and what users take away from each of its cells.

import yaml

PREDICTIONS = f"{PAPER}/predictions/{{folder}}/{{column}}"
HAS_CLASSES = CONFIG.task != "regression"
TABLE = "table1" if CONFIG.task == "classification" else "scores_table"
OVERVIEW = "confusion" if HAS_CLASSES else "scatter"
TITLES = {name.lower(): CONFIG.title(name) for name in CONFIG.datasets}
SEARCHED_CELLS = [one for one in CELLS if one.points]
TABLE1_RUNS = paths(CELL_RUN, [seed for one in CELLS for seed in one.repeats])

# The paper's numbers belong only beside the paper's data.
PUBLISHED = yaml.safe_load((ROOT / "config/published.yaml").read_text(encoding="utf-8"))
PUBLISHED_TABLE1 = {
    name.lower(): PUBLISHED["table1"].get(CONFIG.sources[name].builtin, {})
    for name in CONFIG.datasets
}


def inspected(suffix, name):
    return report(
        PREDICTIONS + suffix,
        f"../../report/{name}.rst",
        category="Predictions",
        subcategory=lambda w: as_text(CONFIG.title(source_name(w))),
        labels=lambda w: {"method": as_text(COLUMN_NAMES[w.column]), "shows": name},
    )


use rule light as render_table1 with:
    input:
        runs=TABLE1_RUNS,
    output:
        table_files("table1", "Results"),
    params:
        code=[f"sdlrepro.benchmark.report.table1.{TABLE}"],
        task=CONFIG.task,
        titles=TITLES,
        published=PUBLISHED_TABLE1,


use rule light as render_cross_validation with:
    input:
        points=[path for one in SEARCHED_CELLS for path in points_of(one)],
        finalists=[path for one in SEARCHED_CELLS for path in finalists_of(one)],
    output:
        figure=figure_files("cross_validation", "Model selection"),
        csv=f"{PAPER}/cross_validation.csv",
        picks=f"{PAPER}/picks.csv",
    params:
        code=["sdlrepro.benchmark.report.searches.render_cross_validation"],
        titles=TITLES,
        n_best={one.label.dataset: one.config.grid.n_best for one in SEARCHED_CELLS},


# Every setting that was tried once per data set, with its validation error.
use rule light as list_tuning with:
    input:
        tunings=paths(TUNED, CELLS),
    output:
        csv=shown("tuning", "csv", "Model selection"),
    params:
        code=["sdlrepro.benchmark.report.searches.list_tuning"],


use rule light as export_model with:
    input:
        source=lambda w: path_of(CELL_MODEL, cell(w)),
    output:
        target=f"{MODELS}/{{folder}}/{{column}}.npz",
    wildcard_constraints:
        column=SAVED_COLUMNS,
    params:
        code=["sdlrepro.pipeline.calls.copy"],


use rule light as render_mistakes with:
    input:
        data=lambda w: path_of(DATASET, cell(w)),
        run=lambda w: path_of(CELL_RUN, cell(w)),
    output:
        listing=inspected(".csv", "predictions"),
        counts=f"{PREDICTIONS}-confusion.csv" if HAS_CLASSES else [],
        overview=[f"{PREDICTIONS}-{OVERVIEW}.pdf", inspected(f"-{OVERVIEW}.png", OVERVIEW)],
        mistakes=[f"{PREDICTIONS}-mistakes.pdf", inspected("-mistakes.png", "mistakes")],
    params:
        code=["sdlrepro.benchmark.report.mistakes.render_mistakes"],
        title=lambda w: f"{COLUMN_NAMES[w.column]} on {CONFIG.title(source_name(w))}",


TABLE1_ARTIFACTS = [
    *rules.render_table1.output,
    *(rules.render_cross_validation.output if SEARCHED_CELLS else []),
    *rules.list_tuning.output,
]
TAKEAWAYS = [
    *paths(rules.export_model.output[0], [one for one in CELLS if is_saved(one.column)]),
    *paths(f"{PREDICTIONS}.csv", CELLS),
]


rule table1:
    """Table 1, with each cell's model and mistakes."""
    input:
        rules.render_table1.output,
        rules.list_tuning.output,
        TAKEAWAYS,
