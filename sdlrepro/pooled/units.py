"""From the data's unit to standard scores, in a way that no stray value can spoil."""

from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.geometry import Shape

FARTHEST = 1e6  # standard deviations; squares of more would strain float32
_REACH = 3  # how far a value may lie outside the usual range, in widths of that range
_VALUES_FOR_RANGE = 2**20
_FEWEST_FOR_RANGE = 16  # inputs
_MAX_FILL_VALUES = 8
_HUGE = 1e15
_NINES = [999, 999.25, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999, 99999999]
_FILL_SIZES = np.array([*_NINES, 2**15, 2**31, 2**32], np.float32)


class Units(NamedTuple):
    """Each is (n_channels,), and was measured in training."""

    centres: np.ndarray
    spreads: np.ndarray
    lowest: np.ndarray  # in standard scores: where stray values are clipped
    highest: np.ndarray

    def standardise(self, inputs: np.ndarray) -> np.ndarray:
        """Scores in float32, with NaN for a stray value that stands for "missing", such as −9999.

        Rounding comes last, which gives the same numbers in any unit.
        """
        with np.errstate(over="ignore"):
            scores = (inputs.astype(np.float64) - self.centres) / self.spreads
        if (is_stray := (scores < self.lowest) | (scores > self.highest)).any():
            # A sample with many different huge values is in another unit.
            low, high = (end.reduce(inputs, (1, 2), keepdims=True) for end in (np.fmin, np.fmax))
            is_stray &= (
                (abs(inputs.astype(np.float64)) < _HUGE) | (inputs == low) | (inputs == high)
            )
            scores[is_stray] = np.where(_is_like_fill(inputs[is_stray]), np.nan, scores[is_stray])
        return scores.clip(-FARTHEST, FARTHEST).astype(np.float32)

    def clip(self, scores: np.ndarray) -> np.ndarray:
        """A spike stays a spike, but cannot drown all else."""
        return scores.clip(self.lowest.astype(scores.dtype), self.highest.astype(scores.dtype))


def measure_units(inputs: np.ndarray, order: np.ndarray) -> Units:
    """Of inputs (n, height, width, channels), which `order` shuffles, without NaN and strays."""
    shape = Shape(*inputs.shape[1:])
    drawn = inputs[order[: max(_VALUES_FOR_RANGE // shape.n_values, _FEWEST_FOR_RANGE)]]
    planes = np.moveaxis(drawn.reshape(len(drawn), -1, shape.n_channels), 2, 0)
    low, high = np.transpose([_usual_range(plane.astype(np.float64)) for plane in planes])
    # In units of the range, squares cannot overflow. A constant channel's unit is its own size.
    spans = np.where(high > low, high - low, np.where(high == 0, 1, abs(high)))
    sums = np.zeros((3, shape.n_channels))
    for first in range(0, len(inputs), shape.block_size):
        block = inputs[first : first + shape.block_size].reshape(-1, shape.n_channels)
        with np.errstate(over="ignore"):
            values = (np.ascontiguousarray(block.T) - low[:, None]) / spans[:, None]
        is_usual = abs(values - 0.5) <= _REACH + 0.5
        values[~is_usual] = 0
        sums += is_usual.sum(axis=1), values.sum(axis=1), np.vecdot(values, values)
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    spread = np.sqrt(np.where(square - mean**2 > 1e-12, square - mean**2, 1))
    limits = (np.array([[-_REACH], [1 + _REACH]]) - mean) / spread
    return Units(low + spans * mean, spans * spread, *limits.clip(-FARTHEST, FARTHEST))


def _usual_range(values: np.ndarray) -> tuple[float, float]:
    """Of one channel (n, n_values): it holds most samples whole, and most of the distinct values.

    The first keeps narrow peaks that many samples have, and the second a rare class that is loud.
    """
    distinct = np.unique(values[~np.isnan(values)])
    is_fill = _is_like_fill(distinct)
    if 0 < np.count_nonzero(is_fill) <= min(_MAX_FILL_VALUES, (len(distinct) - 1) // 2):
        values = np.where(np.isin(values, distinct[is_fill]), np.nan, values)
        distinct = distinct[~is_fill]
    if not len(distinct):
        return 0.0, 0.0
    values = values[~np.isnan(values).all(axis=1)]

    def top(sign: int) -> float:
        peaks = np.quantile(np.nanmax(sign * values, axis=1), 0.9, method="lower")
        return sign * max(peaks, np.quantile(sign * distinct, 0.99, method="lower"))

    low, high = top(-1), top(1)
    return (low, high) if low < high else (distinct[0], distinct[-1])


def _is_like_fill(values: np.ndarray) -> np.ndarray:
    """Whether each is one of the numbers that files commonly hold in place of a missing value."""
    sizes = np.minimum(abs(values.astype(np.float64)), _HUGE)
    return (sizes == _HUGE) | np.isin(sizes.astype(np.float32), _FILL_SIZES)
