"""What a comparison writes: its table and figures, and the long CSVs behind them."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np
import pandas as pd

from sdlrepro._base.files import write_text
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.benchmark.config.schema import Evaluation
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report import figures
from sdlrepro.benchmark.report.metrics import by_class
from sdlrepro.benchmark.report.statistics import FEWEST_DATASETS, LEVEL, Runs
from sdlrepro.benchmark.report.summary import Comparison
from sdlrepro.benchmark.report.table import Bold, Table, span, with_spread, write_csv
from sdlrepro.benchmark.resampling import draw_split
from sdlrepro.benchmark.runs import Draw
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.options import Task

_MAX_REASON = 200  # characters
_MANY_TESTS = 2000  # samples, of which one is less than a tenth of a percent
_LOG = re.compile(r" \([^()]* has the traceback\)$")  # each job has its own; the CSV names it


def render_comparison(
    runs: Iterable[Predictions],
    evaluation: Evaluation,
    task: Task,
    titles: Mapping[str, str],
    scores: str,
    critical_difference: list[str],
    pairs: list[str],
    time: list[str],
    learning_curves: list[str] | None = None,
) -> Table:
    comparison = Comparison(runs, evaluation, titles, task)
    counted = comparison.scores.astype({"n_train": "Int64", "n_test": "Int64"})
    write_csv(scores, _without_unset_sizes(counted), places=None)
    figures.critical_difference(critical_difference, comparison)
    figures.pairs(pairs, comparison)
    figures.against_time(time, comparison)
    if learning_curves:
        figures.learning_curves(learning_curves, comparison, titles)
    return comparison_table(comparison)


def comparison_table(comparison: Comparison) -> Table:
    cells, metric, other = comparison.cells, comparison.metric, comparison.compare_with
    evaluation = comparison.evaluation
    n_tests = comparison.scores.groupby("dataset")["n_test"].max()
    rows, gaps = [], dict[str, list[str]]()
    for (dataset, n), row in cells.groupby(["dataset", "n_per_class"], sort=False):
        title = comparison.titles[dataset] + f", {n} per class" * bool(n)
        best, digits = metric.sign * (metric.sign * row["mean"]).max(), metric.places(row["mean"])
        digits += bool(metric.whole and n_tests[dataset] > _MANY_TESTS)
        rows.append([title])
        for cell in row.itertuples():
            if pd.notna(cell.failure):
                reason = _LOG.sub("", cell.failure)
                gaps.setdefault(reason, []).append(f"{cell.method} on {title}")
                rows[-1].append(f"failed ({list(gaps).index(reason) + 1})")
                continue
            sd = metric.shown(cell.sd) if cell.n_splits > 1 else None
            text = with_spread(metric.shown(cell.mean), sd, digits)
            if sd is None and pd.notna(cell.ci_low):
                text += f" ({span(metric.shown(np.r_[0, cell.ci_low, cell.ci_high]), '–', digits)})"
            text += (" ↑" if cell.difference > 0 else " ↓") * (cell.p_value < LEVEL)
            rows[-1].append(Bold(text) if np.isclose(cell.mean, best, 1e-10, 0) else text)
    caption = f"Test {metric.title}" + " in percent" * bool(metric.whole)
    if cells["n_splits"].min() > 1:
        test = "the corrected resampled t-test"
        if evaluation.keep_split:
            test = "a t-test that counts the chance in both the test samples and the seeds"
        caption += (
            f", as mean ± standard deviation over {evaluation.description}. "
            f"↑ and ↓ mark a difference from {other} at p < {LEVEL}, by {test}.{comparison.notes}"
        )
    else:
        caption += (
            f", with its 95% interval. One split is too few to test within a data set."
            f"{comparison.notes}"
        )
    footer, remarks = _across_datasets(comparison) if len(comparison.methods) > 1 else ([], "")
    caption += remarks
    for number, (reason, places) in enumerate(gaps.items(), start=1):
        cause = textwrap.shorten(reason, _MAX_REASON, placeholder=" …").rstrip(".")
        caption += f" ({number}) {'; '.join(places)}: {cause}" + "." * (cause[-1:] != "?")
    data = _without_unset_sizes(cells.join(comparison.overall, on="method"))
    header, groups = ["", *comparison.methods], [rows, footer] if footer else [rows]
    return Table(caption, header, groups, data, size="footnotesize", places=None)


def _across_datasets(comparison: Comparison) -> tuple[list[list[str]], str]:
    """The table's last rows, and what the caption says of them."""
    overall, other, metric = comparison.overall, comparison.compare_with, comparison.metric

    def shown(form: str, *columns: str) -> list[str]:
        values = overall[list(columns)].to_numpy()
        return ["–" if np.isnan(one).any() else form.format(*one) for one in values]

    footer = [
        ["mean rank", *shown("{:.2f}", "mean_rank")],
        ["wins / ties / losses", *shown("{:.0f} / {:.0f} / {:.0f}", "wins", "ties", "losses")],
    ]
    caption = f" The best is bold. Wins and losses count data sets, against {other}."
    if is_tested := overall["holm_p"].notna().any().item():
        footer.append(["p across data sets", *shown("{:.2g}", "holm_p")])
        caption += " Their p is from Wilcoxon's signed-rank test, with Holm's correction."
    if overall["holm_p"].drop(other).isna().any():
        which = " where p is missing" * is_tested
        caption += f" There are too few data sets to test across them{which}"
        caption += f": that takes {FEWEST_DATASETS}."
    if metric.has_unit:
        caption += f" Across data sets, each {metric.title} counts relative to its row's mean."
    if comparison.cells["n_per_class"].nunique() > 1:
        caption += " The last rows use the largest training sets alone."
    if len(comparison.ranked) < len(comparison.means):
        caption += " Ranks leave out the data sets with a gap."
    return footer, caption


def _without_unset_sizes(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if rows["n_per_class"].any() else rows.drop(columns="n_per_class")


def list_splits(
    data: Dataset,
    runs: Iterable[Predictions],
    draws: list[Draw],
    splits: str,
    predictions: list[str],
    classes: str | None = None,
) -> None:
    """One data set's splits, and each column's predictions and scores by class."""
    keys, runs = list(_keys(draws[0])), iter(runs)
    by_classes: list[list] = [["method", *keys, "class", "n_test", "recall", "precision", "f1"]]
    for path in predictions:
        own = [run for run in islice(runs, len(draws)) if not run.failure]
        write_text(path, csv_text(_prediction_rows(data, keys, own)))
        for run in own if classes else ():
            values = by_class(run, len(data.class_names)).values()
            for name, *row in zip(data.class_names, *values, strict=True):
                shown = ("" if np.isnan(value) else value for value in row)
                by_classes.append([run.label.method, *_keys(run.draw).values(), name, *shown])
    if classes:
        write_text(classes, csv_text(by_classes))
    write_text(splits, csv_text([[*keys, "input", "part"], *_split_rows(data, draws)]))


def _split_rows(data: Dataset, draws: list[Draw]) -> Iterator[list]:
    for draw in draws:
        try:
            split = draw_split(data, draw)
        except ValueError:  # the table says why there is none
            continue
        for part, rows in zip(("train", "test"), split, strict=True):
            yield from ([*_keys(draw).values(), name, part] for name in data.inputs[rows].tolist())


def _prediction_rows(data: Dataset, keys: list[str], runs: Runs) -> Iterator[list]:
    """With each class's probability or score, or with the interval, if the column gives them."""
    scored = [run for run in runs if run.scores is not None]
    prefix = "p" if all(run.are_probabilities for run in scored) else "score"
    headings = [f"{prefix}_{name}" for name in data.class_names] or ["low", "high"]
    headings = headings if scored else []
    yield [*keys, "input", "true", "predicted", *headings]
    for run in runs:
        scores = np.full((len(run.y), len(headings)), np.nan) if run.scores is None else run.scores
        columns = (
            data.inputs[run.rows],
            *map(data.named, (run.y, run.predicted)),
            *scores.T.tolist(),
        )
        yield from ([*_keys(run.draw).values(), *row] for row in zip(*columns, strict=True))


def _keys(draw: Draw | None) -> dict[str, int]:
    assert draw
    return {"split": draw.number} | ({"n_per_class": draw.n_per_class} if draw.n_per_class else {})
