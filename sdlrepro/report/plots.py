"""Public helpers that draw on Matplotlib axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike


def plot_dictionary(
    components: ArrayLike, image_shape: tuple[int, int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Show atoms (k, n_features) as a grid of images, each scaled to its own range around grey.

    `image_shape` is (height, width). Without it, atoms are drawn square if they can be, and
    else as one row each. For a classifier, pass one dictionary: `model.components_[0]`.

    Examples
    --------
    >>> import numpy as np
    >>> from sdlrepro import plot_dictionary
    >>> atoms = np.random.default_rng(0).normal(size=(12, 6 * 8))
    >>> plot_dictionary(atoms, image_shape=(6, 8)).figure.savefig("atoms.png")
    """
    atoms = np.asarray(components, dtype=float)
    if atoms.ndim != 2 or atoms.size == 0:
        raise ValueError(
            f"components must have shape (k, n_features), not {atoms.shape}. "
            "A classifier has several dictionaries: pass one, such as components_[0]."
        )
    k, n_features = atoms.shape
    side = math.isqrt(n_features)
    height, width = image_shape or ((side, side) if side**2 == n_features else (1, n_features))
    if height * width != n_features:
        raise ValueError(f"image_shape {image_shape} does not hold {n_features} features.")

    peaks = np.abs(atoms).max(axis=1, keepdims=True)
    sheet = tiled((atoms / np.where(peaks > 0, peaks, 1)).reshape(k, height, width))
    ax = ax or new_axes()
    aspect: Any = "auto" if height == 1 else "equal"
    ax.imshow(sheet, cmap="gray", vmin=-1, vmax=1, interpolation="none", aspect=aspect)
    ax.set_axis_off()
    return ax


def plot_mu_path(model: Any, *, ax: Axes | None = None) -> Axes:
    """Plot a fitted `SDLClassifier`'s validation error along its path, and ring the μ it kept.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import SDLClassifier, plot_mu_path
    >>> X, y = load_digits(n_class=2, return_X_y=True)
    >>> model = SDLClassifier(4, mu=[0, 0.99, 1], random_state=0).fit(X, y)
    >>> plot_mu_path(model).figure.savefig("path.png")
    """
    errors = 100 * np.asarray(getattr(model, "validation_errors_", np.nan))
    if np.isnan(errors).all():
        raise ValueError(
            "The model has no validation errors. Fit it with X_val and y_val, "
            "or with validation_fraction and several values of mu."
        )
    ax = ax or new_axes()
    # Evenly spaced, because a useful path crowds towards 1.
    steps = np.arange(len(errors))
    ax.plot(steps, errors, "o-")
    kept = np.flatnonzero(errors == errors.min())[-1]
    ax.plot(kept, errors[kept], "o", markersize=13, fillstyle="none", color="black", label="kept")
    ax.set_xticks(steps, [f"{mu:g}" for mu in model.mu_path_])
    ax.set(xlabel="μ", ylabel="validation error (%)")
    ax.legend(frameon=False)
    return ax


def tiled(images: np.ndarray) -> np.ndarray:
    """Images (k, height, width) on one sheet, with NaN between them."""
    k, height, width = images.shape
    n_rows = k if height == 1 else _n_rows(k, math.sqrt(k * width / height))
    tiles = np.full((n_rows * math.ceil(k / n_rows), height + 1, width + 1), np.nan)
    tiles[:k, :-1, :-1] = images
    return np.block([list(row) for row in np.split(tiles, n_rows)])[:-1, :-1]


def _n_rows(n_tiles: int, ideal: float) -> int:
    """A number near the ideal that leaves no gaps in the grid, if there is one."""
    near = range(max(round(ideal), 1), math.ceil(0.7 * ideal) - 1, -1)
    return next((rows for rows in near if n_tiles % rows == 0), max(round(ideal), 1))


def new_axes() -> Axes:
    from matplotlib import pyplot  # it chooses a backend, which the workflow's figures do not need

    return pyplot.subplots()[1]
