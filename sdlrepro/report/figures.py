"""The workflow's figures, in one style, each as PDF and PNG."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sdlrepro._files import atomic_path
from sdlrepro.records import ProbePoint
from sdlrepro.report.plots import plot_dictionary

_WIDTH = 6.5  # inches: a page's text width
_BLUE = "#1f5fa8"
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
    mu, errors = np.transpose([(point.mu, point.error) for point in probe])
    with styled_figure(stem, 3.0) as figure:
        shown, plotted = np.asarray(figure.subfigures(1, 2, width_ratios=[1, 1.3]))
        (upper, lower), right = shown.subplots(2), plotted.subplots()
        plot_dictionary(dictionaries["REC L"], shape, ax=upper)
        upper.set_title(f"(a) REC, {titles[0]}")
        plot_dictionary(dictionaries["SDL-D L"], shape, ax=lower)
        lower.set_title(f"(b) SDL-D, “{dictionaries['class']} vs all”")

        # The path crowds towards 1, so its points are spaced evenly.
        steps = np.arange(len(mu))
        right.plot(steps, errors, "o-", color=_BLUE, markersize=3.5, clip_on=False)
        right.set_xticks(steps, [f"{value:g}" for value in mu])
        right.set(xlabel=f"μ ({solver} solver)", ylabel="mean binary test error (%)")
        right.set(ylim=(0, max(2.5, 1.1 * errors.max())), title=f"(c) SVM probe, {titles[1]}")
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
    with styled_figure(stem, 1.85 if textures else 2.5, _WIDTH if textures else 4.6) as figure:
        axes, titles = figure.subplots(1, n_panels), ["REC", f"SDL-D BL, {solver}"]
        if textures:
            titles = [Path(name).stem for name in textures["names"]] + titles
            for ax, key in zip(axes, ("first", "second"), strict=False):
                ax.imshow(textures[key], cmap="gray", vmin=0, vmax=1)
                ax.set_axis_off()
        for ax, method in zip(axes[-2:], ("REC BL", "SDL-D BL"), strict=True):
            plot_dictionary(atoms[method], ax=ax)
        for ax, letter, title in zip(axes, "abcd", titles, strict=False):
            ax.set_title(f"({letter}) {title}")


def heat_maps(
    stem: str, scores: pd.DataFrame, titles: dict[str, str], n_best: int, solver: str
) -> None:
    """Mean cross-validation error over (k, κ) for each data set and method; the best are bold."""
    methods = list(dict.fromkeys(scores["method"]))
    with styled_figure(stem, 0.2 + 1.75 * len(titles), max(_WIDTH, 1.6 * len(methods))) as figure:
        axes = figure.subplots(len(titles), len(methods), squeeze=False, sharex=True, sharey=True)
        figure.suptitle(
            f"Validation error (%) on the search's budget; SDL by the {solver} solver", size=8
        )
        for (row, column), ax in np.ndenumerate(axes):
            name, method = list(titles)[row], methods[column]
            chosen = scores[(scores["dataset"] == name) & (scores["method"] == method)]
            means = chosen.pivot_table("error", "n_components", "kappa").round(9)
            errors = means.to_numpy()
            spread = max(np.ptp(errors), 1e-9)
            ax.imshow(errors, cmap="Blues", vmax=errors.min() + 2 * spread, aspect="auto")
            best = np.argsort(errors, axis=None, kind="stable")[:n_best]
            for index, ((i, j), error) in enumerate(np.ndenumerate(errors)):
                weight = "bold" if index in best else "normal"
                ax.text(j, i, f"{error:.2f}", ha="center", va="center", size=6, weight=weight)
            ax.set_xticks(range(errors.shape[1]), [f"{v:g}" for v in means.columns], size=6.5)
            ax.set_yticks(range(errors.shape[0]), means.index, size=6.5)
            ax.set(title=f"{titles[name]}, {method}", xlabel="κ", ylabel="k")
            ax.label_outer()


def natural_basis(stem: str, atoms: dict[str, np.ndarray]) -> None:
    """The overcomplete bases, side by side."""
    titles = {"l1": "(a) |α|, Laplace prior", "log": "(b) log(1 + α²), Cauchy prior"}
    with styled_figure(stem, 3.4) as figure:
        for ax, (penalty, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            plot_dictionary(atoms[penalty], ax=ax).set_title(title)
