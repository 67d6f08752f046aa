# The comparison: every column on every split of every data set, in a job of its own.

from dataclasses import replace

from sdlrepro.benchmark.config.schema import Evaluation
from sdlrepro.benchmark.records import Label

EVALUATION = CONFIG.evaluation or Evaluation()
SPLIT_RESULT = f"{RESULTS}/evaluation/{{source}}/{{column}}/{{split}}.npz"


def draws(dataset):
    every = EVALUATION.draws(CONFIG.seed_for("evaluation", slug(dataset)))
    return {draw.name: draw for draw in every}


DRAWS = {name: draws(name) for name in CONFIG.datasets}
SPLITS = list(DRAWS[CONFIG.datasets[0]])
PICTURED_SPLIT = SPLITS[-EVALUATION.n_splits]  # number 0, with the most samples


def draw_of(wildcards):
    return DRAWS[source_name(wildcards)][wildcards.split]


def split_cell(wildcards):
    return replace(cell(wildcards), split=draw_of(wildcards).number)


def results_of(cells):
    return paths(SPLIT_RESULT, cells, split=SPLITS)


rule evaluate_dictionaries:
    input:
        data=DATASET,
    output:
        SPLIT_RESULT,
    wildcard_constraints:
        column=DICTIONARY_COLUMNS,
    resources:
        mem_mb=growing(1500),
        runtime=growing(120 if CONFIG.grid.has_choice else 15),
        evaluations=1,
    params:
        label=lambda w: cell(w).label,
        draw=draw_of,
        stages=lambda w: split_cell(w).stages,
    script:
        "../../scripts/benchmark/evaluate_dictionaries.py"


rule evaluate_classifier:
    input:
        data=DATASET,
        files=lambda w: by_content(*cell(w).column.entry.files),
    output:
        SPLIT_RESULT,
    wildcard_constraints:
        column=columns_that(lambda column: not column.method),
    resources:
        mem_mb=growing(lambda w: cell(w).column.entry.mem_mb),
        runtime=growing(lambda w: cell(w).column.entry.runtime),
        evaluations=1,
    params:
        draw=draw_of,
        classifier=lambda w: cell(w).classifier,
        code=lambda w: [cell(w).classifier.estimator],
        search=lambda w: cell(w).column.search,
        folds=lambda w: split_cell(w).tuning_folds,
        max_train=lambda w: cell(w).max_train,
        seed=lambda w: split_cell(w).fit_seed,
    script:
        "../../scripts/benchmark/evaluate_classifier.py"


rule list_splits:
    input:
        data=lambda w: DATASET.format(source=slug(source_name(w))),
        results=lambda w: results_of(one for one in CELLS if one.dataset == source_name(w)),
    output:
        splits=f"{PAPER}/splits/{{folder}}.csv",
        classes=f"{PAPER}/classes/{{folder}}.csv",
        predictions=expand(
            f"{PREDICTIONS}-splits.csv",
            column=[COLUMNS[name].slug for name in CONFIG.columns],
            allow_missing=True,
        ),
    localrule: True
    params:
        methods=lambda _: CONFIG.columns,
        draws=lambda w: list(DRAWS[source_name(w)].values()),
    script:
        "../../scripts/benchmark/list_splits.py"


rule render_split_mistakes:
    input:
        data=of_cell(DATASET),
        result=lambda w: SPLIT_RESULT.format(**cell(w).wildcards, split=PICTURED_SPLIT),
    output:
        confusion=inspected("-split0-confusion.png", "confusion"),
        mistakes=inspected("-split0-mistakes.png", "mistakes"),
    wildcard_constraints:
        column="|".join(COLUMN_NAMES),
    localrule: True
    params:
        label=lambda w: cell(w).label,
        title=lambda w: f"{COLUMN_NAMES[w.column]} on {CONFIG.title(source_name(w))}, split 0",
    script:
        "../../scripts/benchmark/render_split_mistakes.py"


PICTURES = ["critical_difference", "pairs", "time"]
PICTURES += ["learning_curves"] * (len(EVALUATION.n_per_class or []) > 1)


rule render_comparison:
    input:
        results=results_of(CELLS),
    output:
        table_files("comparison", "Comparison"),
        [path for name in PICTURES for path in figure_files(name, "Comparison")],
        scores=shown("scores", "csv", "Comparison"),
    localrule: True
    params:
        cells=lambda _: [
            (Label(one.dataset, one.column.name), draw)
            for one in CELLS
            for draw in DRAWS[one.dataset].values()
        ],
        titles={name: CONFIG.title(name) for name in CONFIG.datasets},
        metric=EVALUATION.metric,
        compare_with=lambda _: EVALUATION.compare_with or CONFIG.columns[0],
        splits=EVALUATION.description,
    script:
        "../../scripts/benchmark/render_comparison.py"


COMPARISON_ARTIFACTS = [
    *rules.render_comparison.output,
    *expand(rules.list_splits.output.splits, folder=map(folder_name, CONFIG.datasets)),
    *paths(rules.render_split_mistakes.output.mistakes, CELLS),
]


rule comparison:
    """Every column over repeated splits: the table, its figures, and all that lies behind them."""
    input:
        COMPARISON_ARTIFACTS,
    localrule: True
