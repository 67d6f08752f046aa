"""Measuring, centring and scaling features, each in one pass. NaN stands for the usual value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from sdlrepro.coding.compiler import kernel

LEAST_SPREAD = 1e-5  # less is only rounding
_ROUNDING = 1e-4  # of the largest feature in a pool; one that varies by less is constant


class Moments(NamedTuple):
    """Of each feature, (m,). One that is never known counts as 0."""

    means: np.ndarray
    spreads: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray) -> "Moments":
        return cls(*_moments(np.ascontiguousarray(features)).astype(features.dtype))

    @property
    def range(self) -> np.ndarray:
        """(3, m): each feature's usual value, and limits that lie its own range outside that range.

        A scaler would blow up a feature that hardly varied in training. Within these it cannot.
        """
        usual, _, low, high = self
        varies = (widths := high - low) > _ROUNDING * np.maximum(-low, high).max()
        return np.where(varies, [usual, low - widths, high + widths], usual)

    def gains(self, damping: float) -> np.ndarray:
        """What standardises the features, if this share of their mean spread is added to each's."""
        return 1 / (self.spreads + damping * self.spreads.mean() + LEAST_SPREAD)


def scaled(
    features: np.ndarray, centre: np.ndarray, gains: np.ndarray, dtype: DTypeLike, width: int = 0
) -> np.ndarray:
    """(features − centre)·gains, (n, m). With a `width`, columns that far apart are added up."""
    sums = np.zeros((len(features), width or features.shape[1]), dtype)
    if not centre.shape == gains.shape == features.shape[1:]:
        raise ValueError("The features do not fit their centre and gains.")
    _add_scaled(sums, np.ascontiguousarray(features), centre.astype(dtype), gains.astype(dtype))
    return sums


@kernel
def _add_scaled(
    sums: np.ndarray, features: np.ndarray, centre: np.ndarray, gains: np.ndarray
) -> None:
    for row in range(len(sums)):
        for first in range(0, len(centre), sums.shape[1]):
            own, usual, factors = features[row, first:], centre[first:], gains[first:]
            for column in range(min(sums.shape[1], len(own))):
                value = (own[column] - usual[column]) * factors[column]
                sums[row, column] += value if value == value else sums.dtype.type(0)


@kernel
def _moments(features: np.ndarray) -> np.ndarray:
    (n, m), real = features.shape, features.dtype
    counts, sums, squares = np.zeros(m), np.zeros(m), np.zeros(m)
    lows, highs = np.full(m, np.inf, real), np.full(m, -np.inf, real)
    for row in range(n):
        for column in range(m):
            value = features[row, column]
            known = np.float64(value) if value == value else 0.0
            counts[column] += value == value
            sums[column] += known
            squares[column] += known * known
            lows[column] = value if value < lows[column] else lows[column]
            highs[column] = value if value > highs[column] else highs[column]
    moments = np.zeros((4, m))
    for column in range(m):
        if counts[column]:
            moments[0, column] = mean = sums[column] / counts[column]
            moments[1, column] = np.sqrt(max(squares[column] - mean * sums[column], 0.0) / n)
            moments[2, column], moments[3, column] = lows[column], highs[column]
    return moments
