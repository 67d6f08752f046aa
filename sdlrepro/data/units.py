"""From the data's unit to standard scores, in a way that no stray value can spoil."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from sdlrepro.data.scale import blocks

_FARTHEST = 1e6  # standard deviations; squares of more would strain float32
_REACH = 3  # how far an ordinary value may lie outside the usual range, in widths of that range
_FAR_ENERGY = 100  # times that of all ordinary values, is the most that far ones may have together


class Units(NamedTuple):
    """Each is (n_channels,), and was measured in training."""

    centres: np.ndarray
    spreads: np.ndarray
    lowest: np.ndarray  # in standard scores: the ends of the values that stay as they are
    highest: np.ndarray

    def standardise(self, samples: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
        """Standard scores of samples (…, n_channels). Beyond the ends they grow by the logarithm.

        So a spike cannot drown all else, and a larger spike stays larger. Rounding comes last,
        which gives the same numbers in any unit.
        """
        with np.errstate(over="ignore"):
            scores = np.subtract(samples, self.centres, dtype=np.float64)
            scores /= self.spreads
        if not self.are_near(scores):
            excess = np.nan_to_num(scores - (scores := scores.clip(self.lowest, self.highest)))
            scores += np.sign(excess) * np.log1p(np.abs(excess))
        return scores.astype(dtype, copy=False)

    def are_near(self, scores: np.ndarray) -> bool:
        """Whether none is far. The extremes of all channels together mostly settle that."""
        low, high = (own.reduce(scores, None, initial=0) for own in (np.minimum, np.maximum))
        is_within = self.lowest.max() <= low and high <= self.highest.min()
        return bool(is_within or not self.are_far(scores).any())

    def are_far(self, scores: np.ndarray) -> np.ndarray:
        return (scores < self.lowest) | (scores > self.highest)


def measure_units(samples: np.ndarray, drawn: np.ndarray) -> Units:
    """Of the ordinary values in samples (n, …, n_channels). Those `drawn` say what is ordinary."""
    n_channels = samples.shape[-1]
    planes = np.moveaxis(drawn.reshape(len(drawn), -1, n_channels), 2, 0)
    low, high = np.transpose([_usual_range(plane.astype(np.float64)) for plane in planes])
    # In units of the range, squares cannot overflow. A constant channel's unit is its own size.
    spans = np.where(high > low, high - low, np.where(high == 0, 1, abs(high)))
    sums, ends = np.zeros((4, n_channels)), np.outer([-_REACH, 1 + _REACH], np.ones(n_channels))
    for block in blocks(samples):
        with np.errstate(over="ignore"):
            values = np.ascontiguousarray(block.reshape(-1, n_channels).T) - low[:, None]
            values /= spans[:, None]
        is_far = abs(values - 0.5) > _REACH + 0.5
        if is_far.any():
            ends[0] = np.fmin(ends[0], np.fmin.reduce(values, axis=1))
            ends[1] = np.fmax(ends[1], np.fmax.reduce(values, axis=1))
        values[is_other := is_far | np.isnan(values)] = 0
        counts = (~is_other).sum(axis=1), is_far.sum(axis=1)
        sums += *counts, values.sum(axis=1), np.vecdot(values, values)
    mean, square = sums[2:] / np.maximum(sums[0], 1)
    spread = np.sqrt(np.where(square - mean**2 > 1e-12, square - mean**2, 1))
    # The rarer far values are, the farther they stay as they are: a spike may be the class.
    reach = np.sqrt(_FAR_ENERGY * sums[0] / np.maximum(sums[1], 1))
    usual = (np.array([[-_REACH], [1 + _REACH]]) - mean) / spread
    limits = ((ends - mean) / spread).clip(
        np.minimum(usual[0], -reach), np.maximum(usual[1], reach)
    )
    return Units(low + spans * mean, spans * spread, *limits.clip(-_FARTHEST, _FARTHEST))


def _usual_range(values: np.ndarray) -> tuple[float, float]:
    """Of one channel (n, n_values): it holds most samples whole, and most of the distinct values.

    The first keeps narrow peaks that many samples have, and the second a rare class that is loud.
    """
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 3:
        return (distinct[0], distinct[-1]) if len(distinct) else (0.0, 0.0)
    first = (len(distinct) - 2) // 100 + 1
    low, high, steps = distinct[first], distinct[-1 - first], np.diff(distinct)
    # A value that stands far apart from all those does not count, however often it comes.
    islands = np.r_[0, steps > _REACH * max(high - low, steps.min())].cumsum()
    least, most = distinct[islands == islands[first]][[0, -1]]
    values = np.where((least <= values) & (values <= most), values, np.nan)
    values = values[~np.isnan(values).all(axis=1)]
    low = min(low, np.quantile(np.nanmin(values, axis=1), 0.1, method="higher"))
    high = max(high, np.quantile(np.nanmax(values, axis=1), 0.9, method="lower"))
    return (low, high) if low < high else (least, most)
