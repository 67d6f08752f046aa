"""Table 1: each column's test error on each data set."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sdlrepro.benchmark.config.schema import TASK_METRICS
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.metrics import ERROR, METRICS
from sdlrepro.benchmark.report.statistics import Runs, difference, estimate, notes_on_groups, spread
from sdlrepro.benchmark.report.table import Table, signed, span, with_spread
from sdlrepro.data.options import Task
from sdlrepro.learning.settings import METHODS, Settings

Published = Mapping[str, float]  # one row of the paper's tables, by column

_YARDSTICK = "SDL-D L"  # every other column is compared with it
_SDL = [name for name, method in METHODS.items() if method.family != "rec"]
_UNEVEN = 1.5  # the largest class over the smallest, from which the balanced error is shown
_SETS = {"ovo": "pairwise", "ovr": "one-vs-all", "softmax": "softmax"}
_CAPTIONS = {
    "regression": "Test errors in the targets' own unit, with the RMSE's jackknife interval. The "
    "coverage is how often a column's own 90% intervals held the true value.",
    "novelty": "The AUC with its interval, and how many of the faults and of the normal samples "
    "passed the threshold. A dash means that the test set lacks the samples for it.",
}


def by_dataset(runs: Iterable[Predictions]) -> dict[str, dict[str, list[Predictions]]]:
    """Runs by data set, and then by column."""
    table: dict[str, dict[str, list[Predictions]]] = {}
    for run in runs:
        table.setdefault(run.label.dataset, {}).setdefault(run.label.method, []).append(run)
    return table


def table1(runs: Runs, titles: Mapping[str, str], published: Mapping[str, Published]) -> Table:
    """From each cell's runs, one for each seed. `titles` and `published` go by data set."""
    groups, data, notes = [], [], ""
    for name, columns in by_dataset(runs).items():
        own = [
            _row(one, columns.get(_YARDSTICK), published.get(name, {})) for one in columns.values()
        ]
        groups.append(_lines(titles[name], own, _is_uneven(next(iter(columns.values()))[0])))
        data += own
        notes += _notes(titles[name], [first for first, *_ in columns.values()])
    caption = "Test error in percent, with exact binomial intervals."
    if (n_seeds := max(row["n_seeds"] for row in data)) > 1:
        caption += (
            f" A cell with ± is the mean and standard deviation over {n_seeds} seeds of the final "
            "sets, and its interval covers both test samples and seeds. The others have one seed."
        )
    if any(map(_is_uneven, runs)):
        caption += " Where classes are uneven, the balanced error is the mean of their errors."
    if any(row["difference"] is not None for row in data):
        caption += f" The difference from {_YARDSTICK} has a paired 95% bootstrap interval."
    if votes := [run for run in runs if run.voters is not None]:
        counts = sorted({run.voters.shape[1] for run in votes if run.voters is not None})
        forms = sorted({_SETS[run.training.options["multiclass"]] for run in votes})
        caption += (
            f" Each dictionary method is the vote of {' or '.join(map(str, counts))} "
            f"{'sets' if counts[-1] > 1 else 'set'} of {' or '.join(forms)} classifiers. "
            f"SDL is trained by the {solver_names(votes)} solver."
        )
    caption += agreement(data, "dictionary methods' ") + credit(runs) + notes
    size = "scriptsize" if len(columns) > 6 else "footnotesize"
    return Table(caption, ["", *columns], groups, data, size=size)


def scores_table(runs: Runs, titles: Mapping[str, str], task: Task) -> Table:
    """Table 1 for a task other than classes: its metrics, with an interval for the first."""
    groups, data, notes = [], list[dict[str, Any]](), ""
    first, *others = *TASK_METRICS[task], *["coverage"] * (task == "regression")
    for name, columns in by_dataset(runs).items():
        own = [run for [run] in columns.values()]
        rows = [
            {"dataset": name, "method": run.label.method}
            | estimate([run], METRICS[first]).named(first, "ci")
            | {key: METRICS[key].of(run) for key in others}
            | {"n_train": run.training.n_samples, "n_test": len(run.y)}
            for run in own
        ]
        lines = [[titles[name], *[""] * len(own)]]
        for key in [first, *others]:
            metric = METRICS[key]
            values = [metric.shown(row[key]) for row in rows]
            places = metric.places(values)
            lines.append(
                [metric.heading, *("–" if np.isnan(x) else signed(x, places) for x in values)]
            )
            if key == first:
                ends = [metric.shown(np.array([0, row["ci_low"], row["ci_high"]])) for row in rows]
                lines.append(["95% interval", *(span(one, "–", places) for one in ends)])
        groups.append(lines)
        data += rows
        notes += _notes(titles[name], own) if len(own[0].y) else ""
    caption = _CAPTIONS[task] + credit(runs) + notes
    return Table(caption, ["", *columns], groups, data, size="footnotesize", places=None)


def _row(runs: Runs, yardstick: Runs | None, published: Published) -> dict[str, Any]:
    """A cell, as a row of the CSV."""
    label, error = runs[0].label, estimate(runs)
    gap = dict.fromkeys(["difference", "difference_low", "difference_high"])
    if yardstick and yardstick is not runs:
        gap |= difference(runs, yardstick).named("difference")
    balanced = np.mean([METRICS["balanced_accuracy"].of(run) for run in runs])
    return {
        "dataset": label.dataset,
        "method": label.method,
        **error.named("error", "ci"),
        "published": published.get(label.method),
        "n_train": runs[0].training.n_samples,
        "n_test": len(runs[0].y),
        **gap,
        "balanced_error": 100 * (1 - balanced),
        "std": spread([ERROR.of(run) for run in runs]),
        "n_seeds": len(runs),
        "consistent": error.covers(published.get(label.method)),
    }


def _lines(title: str, rows: list[dict[str, Any]], is_uneven: bool) -> list[list[str]]:
    """One data set's lines of the table."""
    lines = [
        [title, *(with_spread(row["error"], row["std"], 2) for row in rows)],
        ["95% interval", *(span((0, row["ci_low"], row["ci_high"]), "–") for row in rows)],
    ]
    if is_uneven:
        lines.append(["balanced error", *(f"{row['balanced_error']:.2f}" for row in rows)])
    gaps = [(row["difference"], row["difference_low"], row["difference_high"]) for row in rows]
    if any(gap[0] is not None for gap in gaps):
        lines += [
            [f"minus {_YARDSTICK}", *("" if gap[0] is None else signed(gap[0]) for gap in gaps)],
            ["paired interval", *("" if gap[0] is None else span(gap) for gap in gaps)],
        ]
    if any(row["published"] for row in rows):
        lines.append(["published", *(str(row["published"] or "–") for row in rows)])
    return lines


def _notes(title: str, runs: Runs) -> str:
    """From each column's first run on one data set."""
    notes = notes_on_groups({title: runs[:1]})
    if n_copies := runs[0].n_copies:
        notes += (
            f" Of {title}'s test samples, {n_copies:,} were copies of training samples, "
            "and are not scored."
        )
    for run in runs:
        method, training = run.label.method, run.training
        if training.n_samples < max(other.training.n_samples for other in runs):
            notes += f" {method} saw only {training.n_samples:,} samples of {title}."
        if method in METHODS and METHODS[method].family != training.options["method"]:
            notes += f" On {title}, {method} is its REC start, which validated better."
    return notes


def _is_uneven(run: Predictions) -> bool:
    sizes = np.unique(run.y, return_counts=True)[1]
    return sizes.max() >= _UNEVEN * sizes.min()


def solver_names(runs: Runs, *further: str) -> str:
    """The solvers that trained SDL in these runs, and `further` ones, for a caption."""
    used = {run.training.options["solver"] for run in runs if run.label.method in _SDL}
    return " and the ".join(sorted({*used, *further})) or Settings.solver


def credit(runs: Runs) -> str:
    """A sentence for a caption, so that our own model is not taken for one of the paper's."""
    is_shown = any(run.label.method == "Shift-invariant" for run in runs)
    return " Shift-invariant is our own model, and not a method of the paper." * is_shown


def count_consistent(rows: list[dict[Any, Any]]) -> tuple[int, int]:
    """Of the paper's own results in a table, how many lie in our interval, and how many in all."""
    flags = [row["consistent"] for row in rows if row["method"] in METHODS]
    return flags.count(True), flags.count(True) + flags.count(False)


def agreement(rows: list[dict[str, Any]], whose: str = "") -> str:
    inside, total = count_consistent(rows)
    return f" Our 95% intervals hold {inside} of the {whose}{total} published errors." * bool(total)
