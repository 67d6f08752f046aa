"""Series in the form that a classifier takes."""

from typing import Any

import numpy as np

from sdlrepro.data.layout import series_lengths, stack
from sdlrepro.data.reading import Reading


def equalised(rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Series as rows of one length without NaN, for a classifier that takes no others.

    `rows` (n_samples, any length × channels) become the flat rows of a `Reading.shape`.
    Each series is stretched to that length, and straight lines bridge its gaps. Whole rows of the
    right length, such as images, stay as they are.
    """
    length, n_channels = shape[1:] if len(shape) == 3 else (shape[0], 1)
    fits = rows.shape[1] == np.prod(shape)
    is_whole = ~np.isnan(rows).any(axis=1) & fits
    if is_whole.all():
        return rows
    series = rows.reshape(len(rows), 1, -1, n_channels)
    result = series[:, 0].copy() if fits else np.empty((len(rows), length, n_channels), rows.dtype)
    lengths = series_lengths(series)
    for row in np.flatnonzero(~is_whole):
        places = np.linspace(0, lengths[row] - 1, length)
        for channel, values in enumerate(series[row, 0].T):
            known = np.flatnonzero(~np.isnan(values))
            result[row, :, channel] = np.interp(places, known, values[known]) if len(known) else 0
    return result.reshape(len(rows), -1)


def as_series(X: Any, reading: Reading) -> np.ndarray:
    """New series (n, length, channels), from arrays or lists with the channels on either axis."""
    n_channels = reading.n_channels
    given = X = stack(X, "series", n_channels)
    if X.ndim == 2 and (n_channels == 1 or X.shape[1] == reading.n_features):
        sides = (n_channels, -1) if reading.channels_first else (-1, n_channels)
        X = X.reshape(len(X), *sides)
    if X.ndim == 4 and 1 in X.shape[1:3] and X.shape[3] == n_channels:
        return X.reshape(len(X), -1, n_channels)
    if X.ndim != 3 or n_channels not in X.shape[1:]:
        raise ValueError(
            f"samples have shape {given.shape[1:]}, but the model takes series in {n_channels} "
            f"channel{'s' * (n_channels > 1)}."
        )
    is_first = X.shape[1] == n_channels and (reading.channels_first or X.shape[2] != n_channels)
    return X.swapaxes(1, 2) if is_first else X


def padded(rows: np.ndarray, width: int) -> np.ndarray:
    if rows.shape[1] == width:
        return rows
    return np.pad(rows, [(0, 0), (0, width - rows.shape[1])], constant_values=np.nan)
