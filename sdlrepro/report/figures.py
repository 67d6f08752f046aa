"""The workflow's figures, in one style, each as PDF and PNG."""

import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sdlrepro._base.files import atomic_path
from sdlrepro.plotting.dictionaries import plot_dictionary
from sdlrepro.records import ProbePoint
from sdlrepro.report.likeness import Compared, likeness
from sdlrepro.report.statistics import paired, probe_losses

_WIDTH = 6.5  # inches: a page's text width
BLUE = "#1f5fa8"
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 250,
    "text.parse_math": False,  # users' names may hold $
}


@contextmanager
def styled_figure(stem: str | Path, height: float, width: float = _WIDTH) -> Iterator[Figure]:
    """Yield an empty figure, and then save it."""
    with mpl.rc_context(_STYLE):
        figure = Figure((width, height), layout="constrained")
        yield figure
        for suffix, metadata in [("pdf", {"CreationDate": None}), ("png", None)]:
            with atomic_path(f"{stem}.{suffix}") as temporary:
                figure.savefig(temporary, metadata=metadata)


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
    errors, low, high = np.transpose([paired(probe_losses(point)) for point in probe])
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


def figure4(
    stem: str,
    atoms: dict[str, np.ndarray],
    solver: str,
    textures: dict[str, np.ndarray] | None = None,
) -> None:
    """The REC and SDL-D BL dictionaries, after the two textures if those are given."""
    n_panels = 4 if textures else 2
    with styled_figure(stem, 2.0 if textures else 2.6, _WIDTH if textures else 4.6) as figure:
        axes, titles = figure.subplots(1, n_panels), ["REC", f"SDL-D BL, {solver}"]
        titles[1] += f"\nlikeness to REC {likeness(atoms['REC BL'], atoms['SDL-D BL']):.2f}"
        if textures:
            titles = [Path(name).stem for name in textures["names"]] + titles
            for ax, key in zip(axes, ("first", "second"), strict=False):
                ax.imshow(textures[key], cmap="gray", vmin=0, vmax=1)
                ax.set_axis_off()
        for ax, method in zip(axes[-2:], ("REC BL", "SDL-D BL"), strict=True):
            plot_dictionary(atoms[method], ax=ax)
        for ax, letter, title in zip(axes, "abcd", titles, strict=False):
            ax.set_title(f"({letter}) {title}")


def dictionary_grid(stem: str, dictionaries: dict[str, Compared]) -> None:
    """Square atoms by name, four dictionaries to a row. All but the first give their likeness."""
    n_rows, n_columns = math.ceil(len(dictionaries) / 4), min(len(dictionaries), 4)
    with styled_figure(stem, n_rows * (0.35 + _WIDTH / n_columns)) as figure:
        for place, (name, compared) in enumerate(dictionaries.items(), 1):
            note = f"likeness {compared.likeness:.2f}" if place > 1 else ""
            ax = figure.add_subplot(n_rows, n_columns, place)
            plot_dictionary(compared.atoms, ax=ax).set_title(f"{textwrap.fill(name, 26)}\n{note}")


def heat_maps(
    stem: str, scores: pd.DataFrame, picks: pd.DataFrame, titles: dict[str, str], solver: str
) -> None:
    """Mean cross-validation error over (k, κ) for each data set and method.

    The `picks` that train the final sets are framed, and the other finalists dotted.
    """
    methods, cells = list(dict.fromkeys(scores["method"])), ["dataset", "method"]
    means = scores.groupby([*cells, "n_components", "kappa"])["error"].mean()
    worst = max((means - means.groupby(cells).transform("min")).max(), 0.01)
    with styled_figure(stem, 0.2 + 1.75 * len(titles), max(_WIDTH, 1.6 * len(methods))) as figure:
        axes = figure.subplots(len(titles), len(methods), squeeze=False, sharex=True, sharey=True)
        figure.suptitle(
            f"Validation error (%) on the search's budget; SDL by the {solver} solver", size=8
        )
        for (row, column), ax in np.ndenumerate(axes):
            name, method = list(titles)[row], methods[column]
            table = means[name, method].unstack()
            excess = table.to_numpy() - table.min(axis=None)
            image = ax.imshow(excess, cmap="Blues", vmin=0, vmax=worst, aspect="auto")
            for (i, j), error in np.ndenumerate(table):
                colour = "white" if excess[i, j] > 0.6 * worst else "black"
                ax.text(j, i, f"{error:.2f}", ha="center", va="center", size=5.5, color=colour)
            for pick in picks[(picks[cells] == [name, method]).all(axis=1)].itertuples():
                j, i = table.columns.get_loc(pick.kappa), table.index.get_loc(pick.n_components)
                frame = Rectangle((j - 0.46, i - 0.42), 0.92, 0.84, fill=False, linewidth=0.8)
                ax.add_patch(frame).set_linestyle("-" if pick.chosen else ":")
            ax.set_xticks(range(table.shape[1]), [f"{v:g}" for v in table.columns], size=6)
            ax.set_yticks(range(table.shape[0]), table.index, size=6.5)
            ax.set(title=f"{titles[name]}, {method}", xlabel="κ", ylabel="k")
            ax.label_outer()
        figure.colorbar(image, ax=axes, label="points above the panel's best", aspect=30, pad=0.015)


def natural_basis(stem: str, atoms: dict[str, np.ndarray]) -> None:
    """The overcomplete bases, side by side."""
    titles = {"l1": "(a) |α|, Laplace prior", "log": "(b) log(1 + α²), Cauchy prior"}
    with styled_figure(stem, 3.4) as figure:
        for ax, (penalty, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            plot_dictionary(atoms[penalty], ax=ax).set_title(title)
