"""The table of a comparison."""

import re
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sdlrepro.benchmark.comparison.significance import FEWEST_DATASETS, LEVEL
from sdlrepro.benchmark.comparison.summary import METRICS, ROW, Comparison
from sdlrepro.benchmark.report.table import Bold, Table
from sdlrepro.benchmark.report.table1 import with_spread

_MAX_REASON = 200  # characters
_LOG = re.compile(r" \([^()]* has the traceback\)$")  # each job has its own; the CSV names it


def comparison_table(comparison: Comparison, titles: Mapping[str, str], splits: str) -> Table:
    """`splits` says in words how they were drawn."""
    cells, overall, other = comparison.cells, comparison.overall, comparison.compare_with
    rows, gaps = [], dict[str, list[str]]()
    for (dataset, n), row in cells.groupby(ROW, sort=False):
        title, best = titles[dataset] + f", {n} per class" * bool(n), row["mean"].round(10).max()
        rows.append([title])
        for cell in row.itertuples():
            if pd.notna(cell.failure):
                reason = _LOG.sub("", cell.failure)
                gaps.setdefault(reason, []).append(f"{cell.method} on {title}")
                rows[-1].append(f"failed ({list(gaps).index(reason) + 1})")
                continue
            text = with_spread(100 * cell.mean, 100 * cell.sd if cell.n_splits > 1 else None, 1)
            text += (" ↑" if cell.difference > 0 else " ↓") * (cell.p_value < LEVEL)
            rows[-1].append(Bold(text) if np.round(cell.mean, 10) == best else text)

    def shown(form: str, *columns: str) -> list[str]:
        values = overall[list(columns)].to_numpy()
        return ["–" if np.isnan(one).any() else form.format(*one) for one in values]

    footer = [
        ["mean rank", *shown("{:.2f}", "mean_rank")],
        ["wins / ties / losses", *shown("{:.0f} / {:.0f} / {:.0f}", "wins", "ties", "losses")],
    ]
    caption = f"Test {METRICS[comparison.metric]} in percent"
    if cells["n_splits"].min() > 1:
        caption += (
            f", as mean ± standard deviation over {splits}. The best is bold. ↑ and ↓ mark a "
            f"difference from {other} at p < {LEVEL}, by the corrected resampled t-test."
        )
    else:
        caption += ". The best is bold. One split is too few to test within a data set."
    caption += f" Wins and losses count data sets, against {other}."
    if overall["holm_p"].notna().any():
        footer.append(["p across data sets", *shown("{:.2g}", "holm_p")])
        caption += " Their p is from Wilcoxon's signed-rank test, with Holm's correction."
    if overall["holm_p"].drop(other).isna().any():
        which = " where p is missing" * overall["holm_p"].notna().any().item()
        caption += f" There are too few data sets to test across them{which}"
        caption += f": that takes {FEWEST_DATASETS}."
    if cells["n_per_class"].nunique() > 1:
        caption += " The last rows use the largest training sets alone."
    if len(comparison.ranked) < len(comparison.means):
        caption += " Ranks leave out the data sets with a gap."
    for number, (reason, places) in enumerate(gaps.items(), start=1):
        cause = textwrap.shorten(reason, _MAX_REASON, placeholder=" …").rstrip(".")
        caption += f" ({number}) {'; '.join(places)}: {cause}" + "." * (cause[-1:] != "?")
    data = without_unset_sizes(cells.join(overall, on="method"))
    header = ["", *comparison.methods]
    return Table(caption, header, [rows, footer], data, size="footnotesize", places=None)


def without_unset_sizes(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if rows["n_per_class"].any() else rows.drop(columns="n_per_class")
