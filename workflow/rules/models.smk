# What users take away from each cell of the tables: its model, and a look at its mistakes.

CELLS = [cell_at(dataset, column) for dataset in CONFIG.datasets for column in CONFIG.columns]
PREDICTIONS = f"{PAPER}/predictions/{{folder}}/{{column}}"


def of_cell(pattern):
    return lambda w: pattern.format(**cell(w).wildcards)


def model_behind(wildcards):
    """Table 1's model of a data set; or Table 2's, by default at the largest m and first seed."""
    if source_of(wildcards).builtin or source_of(wildcards).path:
        return of_cell(CELL_MODEL)(wildcards)
    run = {"m": max(TEXTURES.sizes), "repeat": 0} | dict(wildcards.items())
    return TEXTURE_MODEL.format(**run | cell(wildcards).wildcards)


def inspected(suffix, name):
    return report(
        PREDICTIONS + suffix,
        f"../report/{name}.rst",
        category="Predictions",
        subcategory=lambda w: CONFIG.title(source_name(w)),
        labels=lambda w: {"method": COLUMN_NAMES[w.column], "shows": name},
    )


rule export_model:
    input:
        model=model_behind,
        marker=marker_for("export_model"),
    output:
        f"{MODELS}/{{folder}}/{{column}}.npz",
    log:
        f"{LOGS}/export_model/{{folder}}-{{column}}.log",
    wildcard_constraints:
        column="|".join(column.slug for column in COLUMNS.values() if column.is_ours),
    localrule: True
    script:
        "../scripts/export_model.py"


use rule export_model as export_texture_model with:
    input:
        model=model_behind,
        marker=marker_for("export_texture_model", script="export_model"),
    output:
        f"{MODELS}/{{folder}}/m{{m}}-{{repeat}}/{{column}}.npz",
    log:
        f"{LOGS}/export_model/{{folder}}-m{{m}}-{{repeat}}-{{column}}.log",


rule render_mistakes:
    input:
        data=of_cell(DATASET),
        score=of_cell(TEST_SCORE),
        marker=marker_for("render_mistakes"),
    output:
        [f"{PREDICTIONS}-{name}.pdf" for name in ("confusion", "mistakes")],
        counts=f"{PREDICTIONS}-confusion.csv",
        predictions=inspected(".csv", "predictions"),
        confusion=inspected("-confusion.png", "confusion"),
        mistakes=inspected("-mistakes.png", "mistakes"),
    log:
        f"{LOGS}/render_mistakes/{{folder}}-{{column}}.log",
    wildcard_constraints:
        column="|".join(COLUMN_NAMES),
    localrule: True
    params:
        title=lambda w: f"{COLUMN_NAMES[w.column]} on {CONFIG.title(source_name(w))}",
    script:
        "../scripts/render_mistakes.py"


TAKEAWAYS = [
    *paths(rules.export_model.output[0], [one for one in CELLS if one.column.is_ours]),
    *paths(f"{PREDICTIONS}.csv", CELLS),
]
TEXTURE_TAKEAWAYS = expand(
    rules.export_model.output[0], folder=folder_name(TEXTURES.pair), column=TEXTURE_COLUMNS
)
