"""Public helpers that draw on Matplotlib axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes


def plot_dictionary(
    components: Any,
    image_shape: tuple[int, ...] | None = None,
    *,
    index: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Show a dictionary's atoms in a grid, each scaled to its own range: images, or curves.

    `components` is atoms (k, n_features), or any of our fitted models. Of a model with several
    dictionaries, `index` picks one. `image_shape` is (length,), (height, width) or (height, width,
    channels). Without it, the shape is the model's if it knows one, or else square if that fits.

    Examples
    --------
    >>> import numpy as np
    >>> from sdlrepro import plot_dictionary
    >>> atoms = np.random.default_rng(0).normal(size=(12, 6 * 8))
    >>> plot_dictionary(atoms, image_shape=(6, 8)).figure.savefig("atoms.png")
    """
    atoms, known = _dictionary_of(components, index)
    if atoms.ndim != 2 or atoms.size == 0:
        raise ValueError(
            f"components must have shape (k, n_features), not {atoms.shape}. "
            "A classifier has several dictionaries: pass the model, or one such as components_[0]."
        )
    k, n_features = atoms.shape
    side = math.isqrt(n_features)
    shape = image_shape or known or ((side, side) if side**2 == n_features else (n_features,))
    if math.prod(shape) != n_features or len(shape) > 3:
        raise ValueError(f"image_shape {image_shape} does not hold {n_features} features.")

    peaks = np.abs(atoms).max(axis=1, keepdims=True)
    atoms = (atoms / np.where(peaks > 0, peaks, 1)).reshape(k, *(*shape, 1, 1)[:3])
    ax = ax or new_axes()
    if 1 in atoms.shape[1:3]:
        _draw_curves(ax, atoms.reshape(k, -1, atoms.shape[3]))
    elif atoms.shape[3] == 3:
        sheet = np.dstack([_tiled(plane) for plane in np.moveaxis(atoms, 3, 0)])
        ax.imshow(np.nan_to_num(sheet / 2 + 0.5, nan=1), interpolation="none")
    else:
        sheet = _tiled(np.concatenate(np.moveaxis(atoms, 3, 0), axis=2))  # channels side by side
        ax.imshow(sheet, cmap="gray", vmin=-1, vmax=1, interpolation="none")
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
    if hasattr(model, "estimators_"):
        raise ValueError(
            "A model from the workflow has no path of its own: μ was chosen beforehand, on folds. "
            "paper/tuning.csv has the validation error at each μ."
        )
    errors = 100 * np.asarray(getattr(model, "validation_errors_", np.nan))
    if np.isnan(errors).all():
        raise ValueError(
            "The model has no validation errors. Fit it with X_val and y_val, "
            "or with validation_fraction and several values of mu. "
            "For a set that the workflow trained, they are in paper/tuning.csv."
        )
    ax = ax or new_axes()
    # Evenly spaced, because a useful path crowds towards 1.
    steps = np.arange(len(errors))
    ax.plot(steps, errors, "o-")
    kept, start = (
        np.flatnonzero(errors == errors.min())[-1],
        100 * getattr(model, "start_error_", np.nan),
    )
    if model.method != "rec" and not model.objective_history_.size:
        ax.axhline(start, linestyle="--", color="black", label="the REC start, which was kept")
    else:
        ax.plot(kept, errors[kept], "ko", markersize=13, fillstyle="none", label="kept")
    ax.set_xticks(steps, [f"{mu:g}" for mu in model.mu_path_])
    ax.set(xlabel="μ", ylabel="validation error (%)")
    ax.legend(frameon=False)
    return ax


def _dictionary_of(given: Any, index: int) -> tuple[np.ndarray, tuple[int, ...] | None]:
    """The atoms as rows, and their shape if the model knows it."""
    model = getattr(given, "estimators_", [given])[0]
    if not hasattr(model, "fit"):
        return np.asarray(given, dtype=float), None
    if not hasattr(model, "components_"):
        raise ValueError(f"This {type(model).__name__} has no atoms. Fit it first.")
    is_of_patches = hasattr(model, "patch_sizes_")
    components = model.atoms_ if is_of_patches else model.components_
    dictionaries = components if np.ndim(components[0]) > 1 else [components]
    if not -len(dictionaries) <= index < len(dictionaries):
        raise ValueError(f"index is {index}, but the model has {len(dictionaries)} dictionaries.")
    atoms = dictionaries[index]
    shape = atoms.shape[1:] if is_of_patches else getattr(given, "input_shape_", None)
    return atoms.reshape(len(atoms), -1).astype(float), shape


def _draw_curves(ax: Axes, atoms: np.ndarray) -> None:
    """Atoms (k, length, n_channels), each in its own cell of a grid."""
    n_columns = math.ceil(math.sqrt(len(atoms) * (1.5 if atoms.shape[1] < 30 else 0.5)))
    rows, columns = np.divmod(np.arange(len(atoms)), n_columns)
    across = columns + np.linspace(0, 0.8, atoms.shape[1])[:, None]
    for channel, curves in enumerate(atoms.T):
        ax.plot(across, 0.42 * curves - rows, color=f"C{channel}", linewidth=0.8)


def _tiled(images: np.ndarray) -> np.ndarray:
    """Images (k, height, width) on one sheet, with NaN between them."""
    k, height, width = images.shape
    n_rows = min(_n_rows(k, math.sqrt(k * width / height)), k)
    tiles = np.full((n_rows * math.ceil(k / n_rows), height + 1, width + 1), np.nan)
    tiles[:k, :-1, :-1] = images
    return np.block([list(row) for row in np.split(tiles, n_rows)])[:-1, :-1]


def _n_rows(n_tiles: int, ideal: float) -> int:
    """A number near the ideal that leaves no gaps in the grid, if there is one."""
    near = range(max(round(ideal), 1), math.ceil(0.7 * ideal) - 1, -1)
    return next((rows for rows in near if n_tiles % rows == 0), max(round(ideal), 1))


def new_axes(**options: Any) -> Axes:
    from matplotlib import pyplot  # it chooses a backend, which the workflow's figures do not need

    return pyplot.subplots(**options)[1]
