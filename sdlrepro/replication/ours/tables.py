"""Our tables and our figure, from the rows that `measures` gives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.searches import TRIAL_COLUMNS, own_trial_rows
from sdlrepro.benchmark.report.statistics import Runs, notes_on_groups
from sdlrepro.benchmark.report.style import styled_figure
from sdlrepro.benchmark.report.table import Table, rounded, signed, span, write_csv
from sdlrepro.replication.ours.measures import ALL_SETS, WIDER, measured, over_sets
from sdlrepro.replication.ours.plan import Subject

Row = dict[str, Any]
# By heading: the value that a column needs, and how it is shown.
Columns = dict[str, tuple[str, Callable[[Row], str]]]


def render_table(
    runs: Iterable[Predictions],
    subjects: list[Subject],
    caption: str,
    collections: Mapping[str, str],
    figure: list[str] | None = None,
) -> Table:
    """The runs come in the order of the subjects. `collections` has the titles of those."""
    results = {subject: list(islice(runs, subject.n_runs)) for subject in subjects}
    rows, titles = measured(results), {subject.dataset: subject.title for subject in subjects}
    if figure:
        _against_atoms(figure, rows, titles)
    if subjects[0].collection:
        return _sets_table(caption, over_sets(rows, subjects[0].against), rows, collections)
    notes = notes_on_groups({subject.title: own for subject, own in results.items()})
    return _rows_table(caption + notes, rows, titles)


def list_searches(runs: Runs, csv: str) -> None:
    rows = [
        (run.label.dataset, run.label.method, *row, run.draw and run.draw.name)
        for run in runs
        for row in own_trial_rows(run.training)
    ]
    write_csv(csv, pd.DataFrame(rows, columns=["dataset", "method", *TRIAL_COLUMNS, "draw"]))


def _rows_table(caption: str, rows: pd.DataFrame, titles: Mapping[str, str]) -> Table:
    """A line for each method on each data set."""
    columns: Columns = {
        "Atoms": ("n_components", lambda row: f"{row['n_components']:.0f}"),
        "Labels": ("m", lambda row: f"{row['m']:,}"),
        "Error": ("error", lambda row: f"{row['error']:.2f}"),
        "95% interval": ("error", lambda row: span((0, row["ci_low"], row["ci_high"]), "–")),
        "Difference": _estimate("difference"),
        f"From {WIDER}× the atoms": _estimate("against_wider"),
        "Fit, s": ("fit_seconds", lambda row: rounded(row["fit_seconds"])),
        "Predict, ms": ("predict_ms", lambda row: rounded(row["predict_ms"])),
        "Peak, MB": ("peak_mb", lambda row: f"{row['peak_mb']:,}"),
    }
    is_wide = "against_wider" in rows
    if is_wide and len(rows.groupby(["dataset", "m"])) == 1:  # so that it fits a page
        caption = f"{titles[rows['dataset'][0]]}, {rows['m'][0]:,} labels. {caption}"
        is_wide, titles = False, {}
        del columns["Labels"]
    caption += " Errors are in percent of the test samples."
    if "difference" in rows:
        caption += (
            f" A difference is the row's error minus that of {_against(rows)}, with its paired "
            "95% interval."
        )
    caption += " Times are CPU time on one thread, and that to predict is for one sample of many."
    table = _table(caption, rows, rows, columns, titles)
    return replace(table, size="tiny") if is_wide else table


def _sets_table(
    caption: str, summary: pd.DataFrame, rows: pd.DataFrame, titles: Mapping[str, str]
) -> Table:
    """A line for each method on each collection of data sets. The CSV has each set's row too."""
    columns: Columns = {
        "Sets": ("n_sets", lambda row: str(row["n_sets"])),
        "Accuracy": ("accuracy", lambda row: f"{row['accuracy']:.2f}"),
        "Error": ("error", lambda row: f"{row['error']:.2f}"),
        "Difference": _estimate("difference"),
        "Wins / ties / losses": ("wins", "{0[wins]:.0f} / {0[ties]:.0f} / {0[losses]:.0f}".format),
        "p": ("holm_p", lambda row: f"{row['holm_p']:.2g}"),
        "Fit, s": ("fit_seconds", lambda row: rounded(row["fit_seconds"])),
        "Predict, s": ("predict_seconds", lambda row: rounded(row["predict_seconds"])),
    }
    caption += " Accuracy and error are in percent, as means over the sets."
    if "difference" in summary:
        caption += (
            f" A difference is the row's error minus that of {_against(summary)}, with a 95% "
            "bootstrap interval over the sets. Wins and losses are the row's own, and p is from "
            "Wilcoxon's signed-rank test, with Holm's correction."
        )
    caption += " Times are CPU time on one thread, summed over the sets."
    data = pd.concat([summary, rows])
    return _table(caption, summary, data, columns, {ALL_SETS: "All", **titles})


def _table(
    caption: str,
    shown: pd.DataFrame,
    data: pd.DataFrame,
    columns: Columns,
    titles: Mapping[str, str],
) -> Table:
    """Without the columns that would be empty, and without `titles` no column of data sets."""
    columns = {name: one for name, one in columns.items() if shown.filter([one[0]]).count().any()}
    groups = [
        [
            [
                *(["" if index else titles[row["dataset"]]] if titles else []),
                row["method"],
                *(text(row) if pd.notna(row[key]) else "" for key, text in columns.values()),
            ]
            for index, row in enumerate(rows)
        ]
        for _, rows in groupby(shown.to_dict("records"), lambda r: (r["dataset"], r["variant"]))
    ]
    names = ["Data", "Method"] if titles else ["Method"]
    alignment = "l" * len(names) + "r" * len(columns)
    return Table(caption, [*names, *columns], groups, data, alignment, "scriptsize")


def _estimate(name: str) -> tuple[str, Callable[[Row], str]]:
    def text(row: Row) -> str:
        return f"{signed(row[name])} ({span((row[name], row[f'{name}_low'], row[f'{name}_high']))})"

    return name, text


def _against(rows: pd.DataFrame) -> str:
    return " or ".join(f"“{name}”" for name in rows["against"].dropna().unique())


def _against_atoms(paths: list[str], rows: pd.DataFrame, titles: Mapping[str, str]) -> None:
    """Three panels for each data set: the errors, their paired differences, and the time."""
    by_dataset, n_others = rows.groupby("dataset", sort=False), rows["method"].nunique() - 1
    with styled_figure(paths, 2.5 * len(by_dataset)) as figure:
        panels = figure.subplots(len(by_dataset), 3, squeeze=False)
        for (errors, gaps, times), (dataset, own) in zip(panels, by_dataset, strict=True):
            for place, (method, line) in enumerate(own.groupby("method", sort=False)):
                colour = f"C{place}"
                _band(errors, line, ["error", "ci_low", "ci_high"], method, colour, "o-")
                times.plot(line["n_components"], line["predict_ms"], "o-", color=colour, ms=3)
                for name, label, look in [
                    ("difference", "at as many atoms", (colour, "o-")),
                    ("against_wider", f"at {WIDER}× as many", (f"C{place + n_others}", "s--")),
                ]:
                    if name in line and line[name].notna().any():
                        _band(gaps, line, [name, f"{name}_low", f"{name}_high"], label, *look)
                        gaps.set_title(f"{method} − {line['against'].iloc[0]}")
            errors.set(title=titles[dataset], ylabel="test error (%)")
            gaps.axhline(0, color="grey", linewidth=0.5)
            gaps.set_ylabel("difference in error (points)")
            times.set(title="time to predict", ylabel="CPU ms for one sample")
            times.set_ylim(0, 1.1 * own["predict_ms"].max())
            sizes = own["n_components"].unique().astype(int)
            for ax in (errors, gaps, times):
                ax.set(xscale="log", xlabel="atoms", xlim=(sizes.min() / 1.25, sizes.max() * 1.25))
                ax.set_xticks(sizes, sizes, size=6)
                ax.minorticks_off()
                if ax.get_legend_handles_labels()[0]:
                    ax.legend(frameon=False)


def _band(
    ax: Axes, line: pd.DataFrame, columns: list[str], label: str, colour: str, style: str
) -> None:
    """`columns` are a value, and the ends of its interval."""
    sizes, (value, low, high) = line["n_components"], (line[name] for name in columns)
    ax.plot(sizes, value, style, color=colour, label=label, ms=3)
    ax.fill_between(sizes, low, high, color=colour, alpha=0.15, linewidth=0)
