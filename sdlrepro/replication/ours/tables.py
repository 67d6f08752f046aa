"""Our tables, from the rows that `measures` gives."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd

from sdlrepro.benchmark.report.table import Table, rounded, signed, span
from sdlrepro.replication.ours.measures import ALL_SETS, WIDER

Row = dict[str, Any]
# By heading: the value that a column needs, and how it is shown.
Columns = dict[str, tuple[str, Callable[[Row], str]]]


def rows_table(caption: str, rows: pd.DataFrame, titles: Mapping[str, str]) -> Table:
    """A line for each method on each data set."""
    columns: Columns = {
        "Atoms": ("n_components", lambda row: f"{row['n_components']:.0f}"),
        "Labels": ("m", lambda row: f"{row['m']:,}"),
        "Error": ("error", lambda row: f"{row['error']:.2f}"),
        "95% interval": ("error", lambda row: f"{row['ci_low']:.2f}–{row['ci_high']:.2f}"),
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


def sets_table(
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
