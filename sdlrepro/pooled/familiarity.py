"""Whether a sample is on the scale of the training samples at all.

Patches are normalised, so data in another unit still give scores that look decisive. They are not.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.units import FARTHEST

_TAIL = 0.05  # of each class, at each end, lies outside what counts as usual
_FLAT = 1e-6  # a spread below this is only rounding
_FACTOR = 4  # by which a spread may pass the usual ones at no cost
_STEEPNESS = 4
_LEAST_TRUST = 1e-6  # keeps the order of the classes


class Familiar(NamedTuple):
    """What is usual for a sample's mean and standard deviation in a channel, in standard scores."""

    levels: np.ndarray  # (2, n_channels) the least and the most
    spreads: np.ndarray  # (2, n_channels) of the samples that are not flat
    may_be_flat: np.ndarray  # (n_channels,) 1 or 0

    def trust(self, scores: np.ndarray) -> np.ndarray:
        """(n,): 1 for a usual sample, and towards 0 as any of its channels leaves the usual."""
        levels, spreads = describe(scores)
        (low, high), (narrow, wide) = self.levels, self.spreads
        shifts = np.maximum(low - levels, levels - high) / (high - low + np.maximum(wide, 1))
        ratios = np.maximum(narrow / np.maximum(spreads, _FLAT**2), spreads / wide) / _FACTOR
        ratios[(spreads <= _FLAT) & (self.may_be_flat > 0)] = 0
        excess = np.fmax.reduce(np.maximum(shifts, ratios), axis=1)  # NaN if nothing is known
        return np.fmax(np.maximum(excess, 1) ** -_STEEPNESS, _LEAST_TRUST)


def describe(scores: np.ndarray) -> np.ndarray:
    """The means and spreads (2, n, n_channels) of the known values. Without any, they are NaN."""
    planes = scores.reshape(len(scores), -1, scores.shape[3]).mT.astype(np.float64, order="C")
    is_gap = np.isnan(planes)
    counts = planes.shape[2] - np.count_nonzero(is_gap, axis=2)
    counts, planes[is_gap] = np.where(counts > 0, counts, np.nan), 0
    levels = planes.sum(axis=2) / counts
    planes -= levels[..., None]
    planes[is_gap] = 0
    return np.array([levels, np.sqrt(np.vecdot(planes, planes) / counts)])


def find_familiar(described: np.ndarray, y: np.ndarray) -> Familiar:
    """From `describe` for the training samples. What is usual for any one class is familiar."""
    levels, spreads = described
    is_flat = spreads <= _FLAT
    return Familiar(
        _usual(levels, y, otherwise=(-FARTHEST, FARTHEST)),
        _usual(np.where(is_flat, np.nan, spreads), y, otherwise=(_FLAT, FARTHEST)),
        is_flat.any(axis=0).astype(float),
    )


def _usual(values: np.ndarray, y: np.ndarray, otherwise: tuple[float, float]) -> np.ndarray:
    ends = []
    for label in np.unique(y):
        ordered = np.sort(values[y == label], axis=0)  # NaN comes last
        last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
        skipped = np.rint(_TAIL * last).astype(int)
        ends.append(np.take_along_axis(ordered, np.array([skipped, last - skipped]), axis=0))
    lows, highs = np.swapaxes(ends, 0, 1)
    found = np.array([np.fmin.reduce(lows), np.fmax.reduce(highs)])
    return np.where(np.isnan(found), np.array(otherwise)[:, None], found)
