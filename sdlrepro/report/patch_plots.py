"""Public helpers that show what a `ShiftInvariantClassifier` has learned."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from sdlrepro.report.plots import new_axes, plot_dictionary, tiled

_MAX_COLUMNS = 3


def plot_atoms(model: Any, *, figure: Figure | None = None) -> Figure:
    """Show a fitted `ShiftInvariantClassifier`'s atoms, with a panel for each size of patch.

    Atoms of series are curves, one for each channel. Atoms of images are in colour if they have
    three channels, and else in grey with their channels side by side.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import ShiftInvariantClassifier, plot_atoms
    >>> digits = load_digits(n_class=2)
    >>> model = ShiftInvariantClassifier(16, random_state=0).fit(digits.images, digits.target)
    >>> plot_atoms(model).savefig("atoms.png")
    """
    sizes = model.patch_sizes_
    n_columns = min(len(sizes), _MAX_COLUMNS)
    n_rows = math.ceil(len(sizes) / n_columns)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(4 * n_columns, 3.2 * n_rows), layout="constrained")
    for index, (size, atoms) in enumerate(zip(sizes, model.components_, strict=True), start=1):
        ax = figure.add_subplot(n_rows, n_columns, index, title=f"size {size}")
        if _is_series(model):
            _draw_curves(ax, atoms.reshape(len(atoms), -1, _n_channels(model)))
        elif _n_channels(model) == 3:
            sheet = np.stack([tiled(plane) for plane in np.moveaxis(_unit_range(atoms), 3, 0)], 2)
            ax.imshow(np.nan_to_num(sheet / 2 + 0.5, nan=1), interpolation="none")
        else:
            beside = atoms if atoms.ndim == 3 else np.concatenate(np.moveaxis(atoms, 3, 0), axis=2)
            plot_dictionary(beside.reshape(len(atoms), -1), beside.shape[1:], ax=ax)
        ax.set_axis_off()
    return figure


def plot_evidence(
    model: Any, x: ArrayLike, label: object = None, *, ax: Axes | None = None
) -> Axes:
    """Show one sample, in red where it speaks for a class and in blue where it speaks against.

    `model` is a fitted `ShiftInvariantClassifier`, whose `evidence` gives the numbers. Without a
    `label`, the predicted class is shown.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import ShiftInvariantClassifier, plot_evidence
    >>> digits = load_digits(n_class=2)
    >>> model = ShiftInvariantClassifier(16, random_state=0).fit(digits.images, digits.target)
    >>> plot_evidence(model, digits.images[0]).get_title()
    'evidence for 0'
    """
    sample = np.asarray(x, dtype=float)
    label = model.predict(sample[None])[0] if label is None else label
    [evidence] = model.evidence(sample[None], label)
    sample, peak = sample.reshape(*evidence.shape, -1), np.abs(evidence).max() or 1.0
    colours: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -peak, "vmax": peak}
    ax = ax or new_axes()
    if _is_series(model):
        ax.plot(sample, color="black", linewidth=1)
        extent = (-0.5, len(sample) - 0.5, *ax.get_ylim())
        shown = ax.imshow(evidence[None], extent=extent, aspect="auto", alpha=0.7, **colours)
    else:
        ax.imshow(sample.mean(axis=2), cmap="gray")
        shown = ax.imshow(evidence, alpha=0.6, interpolation="bilinear", **colours)
        ax.set_axis_off()
    ax.figure.colorbar(shown, ax=ax, ticks=[-peak, peak]).set_ticklabels(["against", "for"])
    ax.set_title(f"evidence for {label}", parse_math=False, usetex=False)
    return ax


def _is_series(model: Any) -> bool:
    return len(model.input_shape_) == 1 or 1 in model.input_shape_[:2]


def _n_channels(model: Any) -> int:
    return math.prod(model.input_shape_[2:])


def _unit_range(atoms: np.ndarray) -> np.ndarray:
    peaks = np.abs(atoms).max(axis=tuple(range(1, atoms.ndim)), keepdims=True)
    return atoms / np.where(peaks > 0, peaks, 1)


def _draw_curves(ax: Axes, atoms: np.ndarray) -> None:
    """Atoms (k, length, n_channels), each in its own cell of a grid."""
    rows, columns = np.divmod(np.arange(len(atoms)), math.ceil(math.sqrt(1.5 * len(atoms))))
    across = columns + np.linspace(0, 0.75, atoms.shape[1])[:, None]
    for channel, curves in enumerate(_unit_range(atoms).T):
        ax.plot(across, 0.38 * curves - rows, color=f"C{channel}", linewidth=0.9)
