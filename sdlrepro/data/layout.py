"""Telling series from images, finding their channels, and padding series of unequal length."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

Kind = Literal["series", "image"]

FEW_CHANNELS = 16  # a side of at most this may be a series' channels,
_ELONGATION = 8  # if the other is at least this many times as long


class Layout(NamedTuple):
    """How to read a sample's axes."""

    kind: Kind
    shape: tuple[int, int, int]  # (height, width, channels); a series is (1, length, channels)
    channels_first: bool = False  # a series was given as (channels, length)

    def arrange(self, X: np.ndarray) -> np.ndarray:
        """Samples with the sides that were given, or flat rows of them, as (n, *shape)."""
        if self.channels_first:
            return X.reshape(len(X), 1, *self.shape[:0:-1]).swapaxes(2, 3)
        return X.reshape(len(X), *self.shape)

    def restore(self, inputs: np.ndarray, sides: tuple[int, ...]) -> np.ndarray:
        """Undo `arrange`: give inputs of any height and width the axes of `sides`."""
        if self.kind == "image":
            return inputs.reshape(inputs.shape[: 1 + len(sides)])
        own = list(sides)
        own[int(np.argmax(sides[:2]))] = inputs.shape[2]
        return (inputs.swapaxes(2, 3) if self.channels_first else inputs).reshape(len(inputs), *own)

    def __str__(self) -> str:
        height, width, n_channels = self.shape
        channels = f" in {n_channels} channels" if n_channels > 1 else ""
        if self.kind == "image":
            return f"images of {height}×{width} pixels{channels}"
        return f"series of {width} steps{channels}"


def find_layout(sides: Sequence[int], kind: Kind | None = None) -> Layout:
    """The layout of a sample with these sides.

    Of two sides, a series' channels are the shorter. Without a `kind`, they are a series if one is
    at most 16 and the other at least 8 times that. (1, length, channels) always means what it says.
    """
    sides = tuple(map(int, sides))
    if not 1 <= len(sides) <= 3 or min(sides) < 1:
        raise ValueError(
            "A sample must be (length,), (length, channels), (height, width) or "
            f"(height, width, channels), not {sides}."
        )
    first, second, third = (*sides, 1, 1)[:3]
    short, long = sorted((first, second))
    if short == 1:
        if kind == "image":
            raise ValueError(f"An image needs a height and a width, but a sample is {sides}.")
        return Layout("series", (1, long, third))
    is_elongated = len(sides) == 2 and short <= FEW_CHANNELS and long >= _ELONGATION * short
    if kind == "image" or (kind is None and not is_elongated):
        return Layout("image", (first, second, third))
    if third > 1:
        raise ValueError(f"A series has a length and channels, but a sample is {sides}.")
    return Layout("series", (1, long, short), channels_first=first < second)


def is_ragged(X: Any) -> bool:
    """Whether X is a list, or the like, of samples that differ in shape."""
    return _is_list(X) and len({np.shape(sample) for sample in X}) > 1


def stack(X: Any, kind: Kind | None = None, n_channels: int | None = None) -> np.ndarray:
    """Samples as one array, with NaN for masked values and after the end of shorter series.

    Samples of one shape keep it. Series of unequal length become (n, length), or (n, 1, length,
    channels) if they have more axes. Their channels are on the axis whose size never changes.
    Over 16 of them need a known `n_channels`, or `kind="series"` and a series that is longer.
    """
    if not _is_list(X):
        return _unmasked(X)
    samples = [_unmasked(sample) for sample in X]
    shapes = sorted({sample.shape for sample in samples})
    if len(shapes) <= 1:
        return np.array(samples)
    axis = None if kind == "image" else _time_axis(shapes)
    found = 0 if axis is None else int(np.prod(np.delete(shapes[0], axis)))
    is_told = axis is not None and kind == "series" and found <= shapes[-1][axis]
    if axis is None or not (found <= FEW_CHANNELS or found == n_channels or is_told):
        raise ValueError(
            f"The samples have different shapes, such as {shapes[0]} and {shapes[-1]}. Images must "
            "share one size, and series their channels. "
            f"For series of over {FEW_CHANNELS} channels, give kind='series'."
        )
    dtype = np.result_type(np.float32, *{sample.dtype for sample in samples})
    padded = np.full((len(samples), 1, shapes[-1][axis], found), np.nan, dtype)
    for row, sample in zip(padded[:, 0], samples, strict=True):
        row[: sample.shape[axis]] = np.moveaxis(sample, axis, 0).reshape(-1, found)
    return padded[:, 0, :, 0] if len(shapes[0]) == 1 else padded


def series_lengths(series: np.ndarray) -> np.ndarray:
    """The steps (n,) of series (n, 1, length, channels) before their trailing NaN."""
    known = ~np.isnan(series[:, 0]).all(axis=2)
    return np.where(known.any(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1), 0)


def _is_list(X: Any) -> bool:
    holds_objects = getattr(X, "ndim", 0) == 1 and getattr(X, "dtype", None) == np.dtype(object)
    return isinstance(X, list | tuple) or holds_objects


def _unmasked(values: Any) -> np.ndarray:
    if np.ma.is_masked(values):
        return values.astype(np.result_type(np.float32, values.dtype)).filled(np.nan)
    return np.asarray(values)


def _time_axis(shapes: list[tuple[int, ...]]) -> int | None:
    """The one axis along which the shapes differ, if they can be those of series."""
    if len({len(shape) for shape in shapes}) > 1:
        return None
    varying, first = np.flatnonzero(np.ptp(shapes, axis=0)), shapes[0]
    is_explicit = len(first) == 3 and varying[0] < 2 and first[1 - varying[0]] == 1
    return int(varying[0]) if len(varying) == 1 and (len(first) < 3 or is_explicit) else None
