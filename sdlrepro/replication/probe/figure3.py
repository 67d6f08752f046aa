"""Figure 3."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sdlrepro.benchmark.report.statistics import paired
from sdlrepro.benchmark.report.style import BLUE, styled_figure
from sdlrepro.plotting.dictionaries import plot_dictionary
from sdlrepro.replication.probe.records import ProbePoint


def figure3(
    stem: str,
    dictionaries: dict[str, np.ndarray],
    probe: list[ProbePoint],
    titles: tuple[str, str],
    solver: str,
) -> Figure:
    """Two dictionaries, and the probe's error against μ. `titles` names the data sets of each."""
    shape: Any = tuple(dictionaries["shape"].astype(int)) or None
    mu = [point.mu for point in probe]
    errors, low, high = np.transpose([paired(point.losses) for point in probe])
    with styled_figure(stem, 3.0) as figure:
        shown, plotted = np.asarray(figure.subfigures(1, 2, width_ratios=[1, 1.3]))
        (upper, lower), right = shown.subplots(2), plotted.subplots()
        plot_dictionary(dictionaries["REC L"], shape, ax=upper)
        upper.set_title(f"(a) REC, {titles[0]}")
        plot_dictionary(dictionaries["SDL-D L"], shape, ax=lower)
        lower.set_title(f"(b) SDL-D, “{dictionaries['class']} vs all”")

        # The path crowds towards 1, so its points are spaced evenly.
        steps = np.arange(len(mu))
        right.plot(steps, errors, "o-", color=BLUE, markersize=3.5, clip_on=False)
        right.fill_between(
            steps, low, high, color=BLUE, alpha=0.15, linewidth=0, label="95% interval"
        )
        right.legend(loc="lower left", frameon=False)
        right.set_xticks(steps, [f"{value:g}" for value in mu])
        right.set(xlabel=f"μ ({solver} solver)", ylabel="mean binary test error (%)")
        right.set(ylim=(0, max(2.5, 1.05 * high.max())), title=f"(c) SVM probe, {titles[1]}")
        right.grid(axis="y", linewidth=0.3)
    return figure
