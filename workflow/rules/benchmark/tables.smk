# Table 1, and the validation scores behind it.

import yaml

from sdlrepro.benchmark.plan import solver_names

DICTIONARY_CELLS = [one for one in CELLS if one.column.method]
TITLES = {name.lower(): CONFIG.title(name) for name in CONFIG.datasets}

# The paper's numbers belong only beside the paper's data.
PUBLISHED = yaml.safe_load((ROOT / "config/published.yaml").read_text(encoding="utf-8"))
PUBLISHED_TABLE1 = {
    name.lower(): PUBLISHED["table1"].get(CONFIG.sources[name].builtin, {})
    for name in CONFIG.datasets
}


rule render_table1:
    input:
        scores=every_score(CELLS),
    output:
        table_files("table1", "Results"),
    localrule: True
    params:
        titles=TITLES,
        published=PUBLISHED_TABLE1,
        solver=solver_names(CONFIG, CONFIG.datasets),
    script:
        "../../scripts/benchmark/render_table1.py"


rule render_cross_validation:
    input:
        points=paths(GRID_POINT, DICTIONARY_CELLS, **GRID),
        rankings=[ranking(one) for one in DICTIONARY_CELLS],
    output:
        figure_files("cross_validation", "Model selection"),
        csv=f"{PAPER}/cross_validation.csv",
        picks=f"{PAPER}/picks.csv",
    localrule: True
    params:
        titles=TITLES,
        n_best=CONFIG.grid.n_best,
        solver=solver_names(CONFIG, CONFIG.datasets),
    script:
        "../../scripts/benchmark/render_cross_validation.py"


rule list_tuning:
    """Every setting that was tried once per data set, with its validation error."""
    input:
        tunings=paths(TUNED, CELLS),
    output:
        shown("tuning", "csv", "Model selection"),
    localrule: True
    script:
        "../../scripts/benchmark/list_tuning.py"


IS_SEARCHED = CONFIG.grid.has_choice and DICTIONARY_CELLS
TABLE1_ARTIFACTS = [
    *rules.render_table1.output,
    *(rules.render_cross_validation.output if IS_SEARCHED else []),
    *rules.list_tuning.output,
]


rule table1:
    """Table 1, with each cell's model and mistakes."""
    input:
        rules.render_table1.output,
        rules.list_tuning.output,
        TAKEAWAYS,
    localrule: True
