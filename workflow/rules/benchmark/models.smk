# What users take away from each cell of the tables: its model, and a look at its mistakes.

PREDICTIONS = f"{PAPER}/predictions/{{folder}}/{{column}}"


def of_cell(pattern):
    return lambda w: pattern.format(**cell(w).wildcards)


def inspected(suffix, name):
    return report(
        PREDICTIONS + suffix,
        f"../../report/{name}.rst",
        category="Predictions",
        subcategory=lambda w: as_text(CONFIG.title(source_name(w))),
        labels=lambda w: {"method": as_text(COLUMN_NAMES[w.column]), "shows": name},
    )


rule export_model:
    input:
        model=of_cell(CELL_MODEL),
    output:
        f"{MODELS}/{{folder}}/{{column}}.npz",
    wildcard_constraints:
        column=columns_that(lambda column: column.is_ours),
    localrule: True
    script:
        "../../scripts/benchmark/export_model.py"


rule render_mistakes:
    input:
        data=of_cell(DATASET),
        score=of_cell(TEST_SCORE),
    output:
        [f"{PREDICTIONS}-{name}.pdf" for name in ("confusion", "mistakes")],
        counts=f"{PREDICTIONS}-confusion.csv",
        predictions=inspected(".csv", "predictions"),
        confusion=inspected("-confusion.png", "confusion"),
        mistakes=inspected("-mistakes.png", "mistakes"),
    wildcard_constraints:
        column="|".join(COLUMN_NAMES),
    localrule: True
    params:
        title=lambda w: f"{COLUMN_NAMES[w.column]} on {CONFIG.title(source_name(w))}",
    script:
        "../../scripts/benchmark/render_mistakes.py"


TAKEAWAYS = [
    *paths(rules.export_model.output[0], [one for one in CELLS if one.column.is_ours]),
    *paths(f"{PREDICTIONS}.csv", CELLS),
]
