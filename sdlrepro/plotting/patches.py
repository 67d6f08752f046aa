"""Public helpers that show what a `ShiftInvariantClassifier` has learned."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from sdlrepro.plotting.dictionaries import new_axes, plot_dictionary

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
    sizes = _estimator_in(model).patch_sizes_
    n_columns = min(len(sizes), _MAX_COLUMNS)
    n_rows = math.ceil(len(sizes) / n_columns)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(4 * n_columns, 3.2 * n_rows), layout="constrained")
    for index, size in enumerate(sizes):
        ax = figure.add_subplot(n_rows, n_columns, index + 1, title=f"size {size}")
        plot_dictionary(model, index=index, ax=ax)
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
    _estimator_in(model)
    sample = np.asarray(x, dtype=float)
    label = model.predict(sample[None])[0] if label is None else label
    [evidence] = model.evidence(sample[None], label)
    sample, peak = sample.reshape(*evidence.shape, -1), np.abs(evidence).max() or 1.0
    colours: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -peak, "vmax": peak}
    ax = ax or new_axes()
    if evidence.ndim == 1:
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


def _estimator_in(model: Any) -> Any:
    """A model from the workflow holds the estimator."""
    estimator = getattr(model, "estimators_", [model])[0]
    if not hasattr(estimator, "evidence"):
        raise ValueError(
            f"This plot needs a ShiftInvariantClassifier, not {type(estimator).__name__}. "
            "plot_dictionary shows the atoms of any model."
        )
    return estimator
