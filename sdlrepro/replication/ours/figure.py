"""Error and time against the number of atoms."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from sdlrepro.benchmark.report.style import styled_figure
from sdlrepro.replication.ours.measures import WIDER


def against_atoms(stem: str, rows: pd.DataFrame, titles: Mapping[str, str]) -> None:
    """Three panels for each data set: the errors, their paired differences, and the time."""
    by_dataset, n_others = rows.groupby("dataset", sort=False), rows["method"].nunique() - 1
    with styled_figure(stem, 2.5 * len(by_dataset)) as figure:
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
