"""Figures 3 and 4, and the other pictures of dictionaries."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sdlrepro.benchmark.report.statistics import Runs, estimate
from sdlrepro.benchmark.report.style import BLUE, PAGE_WIDTH, styled_figure
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.benchmark.report.table1 import solver_names
from sdlrepro.plotting.dictionaries import plot_dictionary
from sdlrepro.replication.records import TextureRun

Arrays = dict[str, np.ndarray]
_PRIORS = ("(a) |α|, Laplace prior", "(b) log(1 + α²), Cauchy prior")


def figure3(
    dictionaries: Arrays,
    probe: Runs,
    titles: tuple[str, str],
    figure: list[str],
    csv: str,
) -> None:
    """Two dictionaries, and the probe's error against μ. `titles` names the data sets of each."""
    rows = [
        {"mu": run.training.options["mu"], **estimate([run]).named("error", "ci")}
        | {"C": " ".join(f"{cost:g}" for cost in run.training.options["C"])}
        for run in probe
    ]
    write_csv(csv, rows, exact=["mu"])
    mu, errors, low, high, _ = zip(*(row.values() for row in rows), strict=True)
    shape: Any = tuple(dictionaries["shape"].astype(int)) or None
    with styled_figure(figure, 3.0) as drawn:
        shown, plotted = np.asarray(drawn.subfigures(1, 2, width_ratios=[1, 1.3]))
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
        right.set(xlabel=f"μ ({solver_names(probe)} solver)", ylabel="mean binary test error (%)")
        right.set(
            ylim=(0, max(2.5, 1.05 * np.nanmax(high + errors))), title=f"(c) SVM probe, {titles[1]}"
        )
        right.grid(axis="y", linewidth=0.3)


def figure4(
    images: Arrays, atoms: Arrays, run: TextureRun, figure: list[str], bare: list[str]
) -> None:
    """The REC and SDL-D BL dictionaries after the two textures, and `bare` without those."""
    alike = likeness(atoms["REC BL"], atoms["SDL-D BL"])
    titles = [Path(name).stem for name in images["names"]]
    titles += ["REC", f"SDL-D BL, {run.solvers[-1]}\nlikeness to REC {alike:.2f}"]
    for paths, n_panels, size in [(figure, 4, (2.0, PAGE_WIDTH)), (bare, 2, (2.6, 4.6))]:
        with styled_figure(paths, *size) as drawn:
            axes = drawn.subplots(1, n_panels)
            for ax, key in zip(axes[:-2], ("first", "second"), strict=False):
                ax.imshow(images[key], cmap="gray", vmin=0, vmax=1)
                ax.set_axis_off()
            for ax, method in zip(axes[-2:], ("REC BL", "SDL-D BL"), strict=True):
                plot_dictionary(atoms[method], ax=ax)
            for ax, letter, title in zip(axes, "abcd", titles[-n_panels:], strict=False):
                ax.set_title(f"({letter}) {title}")


def natural_bases(bases: list[Arrays], figure: list[str]) -> None:
    with styled_figure(figure, 3.4) as drawn:
        for ax, basis, title in zip(drawn.subplots(1, 2), bases, _PRIORS, strict=True):
            plot_dictionary(basis["atoms"], ax=ax).set_title(title)


def render_likeness(
    seeds: list[Arrays], variants: list[Arrays], names: list[str], figure: list[str], csv: str
) -> None:
    """Compare the bilinear texture dictionaries with REC's, in numbers and four to a row."""
    shown = beside_rec(
        seeds, {name: one["SDL-D BL"] for name, one in zip(names, variants, strict=True)}
    )
    noise = np.random.default_rng(0).standard_normal((rec := shown["REC"].atoms).shape)
    rows = [
        {"dictionary": name, "likeness": one.likeness, "roughness": roughness(one.atoms)}
        for name, one in (shown | {"noise": Compared(noise, likeness(rec, noise))}).items()
    ]
    write_csv(csv, rows)
    n_rows, n_columns = math.ceil(len(shown) / 4), min(len(shown), 4)
    with styled_figure(figure, n_rows * (0.35 + PAGE_WIDTH / n_columns)) as drawn:
        for place, (name, compared) in enumerate(shown.items(), 1):
            note = f"likeness {compared.likeness:.2f}" if place > 1 else ""
            ax = drawn.add_subplot(n_rows, n_columns, place)
            plot_dictionary(compared.atoms, ax=ax).set_title(f"{textwrap.fill(name, 26)}\n{note}")


class Compared(NamedTuple):
    atoms: np.ndarray  # (k, n_features)
    likeness: float  # to REC's


def beside_rec(
    seeds: Sequence[Mapping[str, np.ndarray]], variants: Mapping[str, np.ndarray]
) -> dict[str, Compared]:
    """The bilinear dictionaries by name, from each seed's atoms and the first seed's variants.

    Every seed is there, since each may choose another μ, and is compared with its own REC.
    """
    rec = seeds[0]["REC BL"]
    pairs = {"REC": (rec, rec)}
    for number, seed in enumerate(seeds, 1):
        name = "SDL-D BL" if number == 1 else f"SDL-D BL, seed {number}"
        pairs[name] = (seed["SDL-D BL"], seed["REC BL"])
    pairs |= {f"SDL-D BL, {name}": (atoms, rec) for name, atoms in variants.items()}
    if len(seeds) > 1:
        pairs["REC, another seed"] = (seeds[1]["REC BL"], rec)
    return {name: Compared(atoms, likeness(atoms, own)) for name, (atoms, own) in pairs.items()}


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The mean |cosine| of two dictionaries' atoms (k, n_features), when matched one to one.

    It is 1 for the same atoms in any order and with any signs.
    """
    a, b = (
        D / np.maximum(np.linalg.norm(D, axis=1, keepdims=True), 1e-30) for D in (first, second)
    )
    cosines = np.abs(a @ b.T)
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())


def roughness(atoms: np.ndarray) -> float:
    """One minus the correlation of neighbouring pixels in square atoms: about 1 for noise."""
    side = round(atoms.shape[1] ** 0.5)
    images = atoms.reshape(-1, side, side)
    steps = np.mean([np.mean(np.diff(images, axis=axis) ** 2) for axis in (1, 2)])
    return float(steps / (2 * np.mean(images**2)))
