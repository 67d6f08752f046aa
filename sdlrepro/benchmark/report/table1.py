"""Table 1: each column's test error on each data set."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.statistics import by_dataset, lead, mean_error, spread
from sdlrepro.benchmark.report.table import Table, signed, span
from sdlrepro.learning.settings import METHODS

Published = Mapping[str, float]  # one row of the paper's tables, by column

_YARDSTICK = "SDL-D L"  # every other column is compared with it
_UNEVEN = 1.5  # the largest class over the smallest, from which the balanced error is shown
_SETS = {"ovo": "pairwise", "ovr": "one-vs-all", "softmax": "softmax"}


def credit(scores: list[Score]) -> str:
    """A sentence for a caption, so that our own model is not taken for one of the paper's."""
    is_shown = any(score.label.method == "Shift-invariant" for score in scores)
    return " Shift-invariant is our own model, and not a method of the paper." * is_shown


def table1(
    scores: list[Score], titles: Mapping[str, str], published: Mapping[str, Published], solver: str
) -> Table:
    """From each cell's test scores, one for each seed. `titles` and `published` go by data set."""
    groups, data, notes = [], [], ""
    for name, columns in by_dataset(scores).items():
        errors = {method: mean_error(runs) for method, runs in columns.items()}
        stds = {method: spread([run.error for run in runs]) for method, runs in columns.items()}
        balanced = {method: _balanced_error(runs) for method, runs in columns.items()}
        gaps = {
            method: lead(columns[_YARDSTICK], runs) if method != _YARDSTICK else None
            for method, runs in columns.items()
            if _YARDSTICK in columns
        }
        theirs = published.get(name, {})
        rows = [
            [titles[name], *(with_spread(errors[key].value, stds[key], 2) for key in columns)],
            ["95% interval", *(f"{e.low:.2f}–{e.high:.2f}" for e in errors.values())],
        ]
        if max(runs[0].unevenness for runs in columns.values()) >= _UNEVEN:
            rows.append(["balanced error", *(f"{error:.2f}" for error in balanced.values())])
        if any(gaps.values()):
            spans = (span(g) if g else "" for g in gaps.values())
            rows += [
                [f"minus {_YARDSTICK}", *(signed(g.value) if g else "" for g in gaps.values())],
                ["paired interval", *spans],
            ]
        if theirs:
            rows.append(["published", *(str(theirs.get(method, "–")) for method in columns)])
        groups.append(rows)
        if n_copies := max(runs[0].n_copies for runs in columns.values()):
            notes += (
                f" Of {titles[name]}'s test samples, {n_copies:,} were copies of training samples, "
                "and are not scored."
            )
        most = max(runs[0].n_train for runs in columns.values())
        for method, (score, *others) in columns.items():
            if score.n_train < most:
                notes += f" {method} saw only {score.n_train:,} samples of {titles[name]}."
            if method.startswith("SDL") and score.sets and score.sets[0].options["method"] == "rec":
                notes += f" On {titles[name]}, {method} is its REC start, which validated better."
            difference, low, high = gaps.get(method) or (None, None, None)
            data.append(
                {
                    "dataset": name,
                    "method": method,
                    "error": errors[method].value,
                    "ci_low": errors[method].low,
                    "ci_high": errors[method].high,
                    "published": theirs.get(method),
                    "n_train": score.n_train,
                    "n_test": score.n_test,
                    "difference": difference,
                    "difference_low": low,
                    "difference_high": high,
                    "balanced_error": balanced[method],
                    "std": stds[method],
                    "n_seeds": 1 + len(others),
                    "consistent": errors[method].covers(theirs.get(method)),
                }
            )
    caption = "Test error in percent, with exact binomial intervals."
    if (n_seeds := max(Counter(score.label for score in scores).values())) > 1:
        caption += (
            f" A cell with ± is the mean and standard deviation over {n_seeds} seeds of the final "
            "sets, and its interval covers both test samples and seeds. The others have one seed."
        )
    if max(score.unevenness for score in scores) >= _UNEVEN:
        caption += " Where classes are uneven, the balanced error is the mean of their errors."
    if any(gaps.values()):
        caption += f" The difference from {_YARDSTICK} has a paired 95% bootstrap interval."
    if n_sets := max(len(score.sets) for score in scores):
        forms = {_SETS[one.options["multiclass"]] for score in scores for one in score.sets}
        caption += (
            f" Each dictionary method is the vote of {n_sets} {'sets' if n_sets > 1 else 'set'} of "
            f"{' or '.join(sorted(forms))} classifiers. SDL is trained by the {solver} solver."
        )
    caption += agreement(data, "dictionary methods' ") + credit(scores) + notes
    return Table(
        caption,
        ["", *columns],
        groups,
        data,
        size="scriptsize" if len(columns) > 6 else "footnotesize",
    )


def count_consistent(rows: list[dict[Any, Any]]) -> tuple[int, int]:
    """Of the paper's own results in a table, how many lie in our interval, and how many in all."""
    flags = [row["consistent"] for row in rows if row["method"] in METHODS]
    return flags.count(True), flags.count(True) + flags.count(False)


def agreement(rows: list[dict[str, Any]], whose: str = "") -> str:
    inside, total = count_consistent(rows)
    return f" Our 95% intervals hold {inside} of the {whose}{total} published errors." * bool(total)


def _balanced_error(runs: list[Score]) -> float | None:
    errors = [run.balanced_error for run in runs if run.balanced_error is not None]
    return fmean(errors) if errors else None


def with_spread(error: float, std: float | None, places: int) -> str:
    return f"{error:.{places}f}" + ("" if std is None else f" ± {std:.{places}f}")
