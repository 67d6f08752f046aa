"""Samples from any file, in the shape and the unit that a model was trained on."""

from pathlib import Path
from typing import Any

import numpy as np

from sdlrepro.data.images import as_colour, as_grey, resized
from sdlrepro.data.labelled import check_array, check_size, check_values
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.series import as_series
from sdlrepro.data.singles import check_rate, in_channel_order


def conformed(part: Part, reading: Reading) -> np.ndarray:
    """Rows (n_samples, n_values), not yet standardised. Series keep their own length."""
    source, shape = part.source, reading.shape
    check_array(source, part.samples, part.key)
    check_rate(source, part.rate, "the training data", reading.rate)
    X = _in_unit(part, reading)
    if reading.is_series:
        X = in_channel_order(source, X, part.channels, reading.channels)
        try:
            X = as_series(X, reading)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None
    else:
        X = X[..., 0] if X.shape[3:] == (1,) else X
        if X.ndim > 2 and reading.is_image:
            X = adjusted(source, X, shape[:2] if reading.resizes else None, colour=len(shape) == 3)
            X = np.array(list(map(as_colour, X))) if shape[2:] == (3,) else X
        if X.shape[1:] not in (shape, (reading.n_features,)) and (X[0].size,) != shape:
            raise ValueError(_misfit(part, X.shape[1:], shape))
    check_values(source, X, part.names, reading.is_series)
    return X.reshape(len(X), -1).astype(reading.dtype, copy=False)


def adjusted(path: Path, X: np.ndarray, size: tuple[int, ...] | None, colour: bool) -> np.ndarray:
    """Images from an array, in grey unless `colour` keeps their channels, and resized."""
    if X.ndim == 4 and X.shape[3] > 4 and (X.shape[1] == 3 or (X.shape[1] == 1 and size)):
        raise ValueError(
            f"{path}: samples of shape {X.shape[1:]} seem to have their channels first. "
            "Put them last, with np.moveaxis(X, 1, -1)."
        )
    if X.ndim == 4 and not colour:
        if X.shape[3] != 3:
            raise ValueError(
                f"{path}: samples of shape {X.shape[1:]} have {X.shape[3]} channels, on their last "
                "axis. Only 3 can be made grey; to keep them, give the source `colour: true`."
            )
        X = np.array([as_grey(image) for image in X])
    if not size or X.shape[1:3] == size:
        return X
    check_size(path, len(X) * size[0] * size[1] * X[0, 0, 0].size)
    return np.array([resized(image, size) for image in X])


def _in_unit(part: Part, reading: Reading) -> np.ndarray:
    X, scale, depths = part.samples, reading.scale, part.depths
    factors: Any
    if depths is None or part.peaks is None:
        if scale or not (reading.is_image and reading.white == 1 and X.dtype in ("u1", "u2")):
            return reading.in_unit(X)
        # A model that recorded no scale may have seen image files, or masks of 0 and 1.
        factors = np.where(X.reshape(len(X), -1).max(axis=1) > 1, 1 / np.iinfo(X.dtype).max, 1)
    elif part.kind == "series":
        factors = np.where(depths > 1, depths * scale.step, 1) if scale and scale.step else 1
    elif not (reading.white or (scale and scale.step)) or reading.shape[2:] not in [(), (3,)]:
        raise ValueError(
            f"{part.source}: the model does not know its samples as pixels of some scale. "
            "Give it an .npz."
        )
    else:
        factors = depths * scale.of_pixel_count(depths, part.peaks) if scale else reading.white
    return X if np.all(factors == 1) else (X.T * factors).T


def _misfit(part: Part, found: tuple[int, ...], shape: tuple[int, ...]) -> str:
    if part.kind != "image":
        return f"{part.source}: samples have shape {found}, but the model takes {shape}."
    wanted = f"{shape[1]}×{shape[0]}" if len(shape) > 1 else f"{shape[0]} values"
    return (
        f"{part.names[0]} is {found[1]}×{found[0]} pixels, but the model takes {wanted}. "
        "A model resizes images if its source had `resize`."
    )
