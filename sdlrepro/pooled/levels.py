"""Bringing each sample to its own level, so that atoms see its shapes at any gain or exposure.

What is taken away is kept. It goes to heads of its own, which count only if validation says so.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from sdlrepro.data.units import Units

# "spread": subtract each channel's mean, and divide all by their standard deviation.
# "exposure": divide by the root mean square, so that zero stays black.
# "none" is for the models of earlier releases.
Method = Literal["spread", "exposure", "none"]

_TAIL = 0.02  # of a sample's values, at each end, lie outside its own range
_REACH = 3  # how far an ordinary value may lie outside that range, in widths of it
_HUGE = np.array(1e30)
_ROUNDING = 1e-10  # a scale below this, in standard scores


@dataclass(frozen=True)
class Batch:
    """Samples of one width. Their standard scores are centres + scales·values."""

    values: np.ndarray  # (n, height, width, channels), finite
    centres: np.ndarray  # (n, 1, 1, channels)
    scales: np.ndarray  # (n, 1, 1, 1)
    black: np.ndarray  # (channels,) the standard score of zero
    distances: np.ndarray | None  # (n, width, channels) to a known value, if a series has gaps
    holes: np.ndarray | None  # (n, height, width), if an image lacks pixels
    _shared: dict[Hashable, np.ndarray] = field(default_factory=dict)

    def shared(self, key: Hashable, make: Callable[[], np.ndarray]) -> np.ndarray:
        """What several dictionaries need is made once."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    @cached_property
    def levels(self) -> np.ndarray:
        """(2, n, channels): the standard scores' means, and the logarithms of their spreads."""
        means = _means(self.values)
        spreads = self.scales * np.sqrt(_means((self.values - means) ** 2)) + _ROUNDING
        levels = np.array([self.centres + self.scales * means, np.log(spreads)])[:, :, 0, 0]
        return levels.astype(np.float32)


class Leveller(NamedTuple):
    units: Units
    method: Method

    def __call__(self, inputs: np.ndarray, dtype: type = np.float32) -> Batch:
        """Rounding comes last, so that a very faint sample keeps its shape."""
        scores, black = self._standardise(inputs), -self.units.centres / self.units.spreads
        centres, scales = np.zeros_like(scores[:, :1, :1]), np.ones((len(inputs), 1, 1, 1))
        if self.method == "spread":
            scores -= (centres := _means(scores))
            scales = _root_mean_squares(scores) + _ROUNDING
        elif self.method == "exposure":
            scales = _root_mean_squares(scores - black) / np.sqrt(1 + np.mean(black**2)) + _ROUNDING
            scores -= (centres := black * (1 - scales))
        levelled = np.multiply(scores, 1 / scales, np.empty(scores.shape, dtype))
        values, distances, holes = _bridge(levelled)
        return Batch(values, centres, scales, black, distances, holes)

    def _standardise(self, inputs: np.ndarray) -> np.ndarray:
        """A value is compressed only if it is far from both the training set and its own sample."""
        units, scores = self.units, self.units.standardise(inputs, np.float64)
        if units.are_near(scores):
            return scores
        is_far = units.are_far(scores).any(axis=(1, 2, 3))
        if self.method != "none" and is_far.any():
            far = units._replace(lowest=-_HUGE, highest=_HUGE).standardise(inputs[is_far], float)
            ordered = np.sort(np.nan_to_num(far).reshape(len(far), 1, -1, far.shape[3]), axis=2)
            tail = min(int(_TAIL * ordered.shape[2]) + 1, (ordered.shape[2] - 1) // 2)
            low, high = ordered[:, :, [tail]], ordered[:, :, [-1 - tail]]
            lowest = np.minimum(units.lowest, low - _REACH * (high - low))
            highest = np.maximum(units.highest, high + _REACH * (high - low))
            wider = units._replace(lowest=lowest, highest=highest)
            scores[is_far] = wider.standardise(inputs[is_far], np.float64)
        return scores


def _means(values: np.ndarray) -> np.ndarray:
    """(n, 1, 1, channels), of the known values. Without any, it is 0."""
    means = np.einsum("nhwc->nc", values) / (values.shape[1] * values.shape[2])
    if np.isnan(means).any():
        means = np.nansum(values, axis=(1, 2)) / np.sum(values == values, axis=(1, 2)).clip(1)
    return means[:, None, None]


def _root_mean_squares(values: np.ndarray) -> np.ndarray:
    """(n, 1, 1, 1). Each known value counts alike, so a lost channel does not seem a quiet one."""
    flat = values.reshape(len(values), 1, 1, 1, -1)
    squares = np.vecdot(flat, flat) / flat.shape[-1]
    if np.isnan(squares).any():
        squares = _means(values.reshape(len(values), 1, -1, 1) ** 2)
    return np.sqrt(squares)


def _bridge(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Draw a straight line across each gap of a series. In an image, NaN becomes the mean.

    Return a `Batch`'s values, distances and holes.
    """
    is_gap = np.isnan(scores)
    if not is_gap.any():
        return scores, None, None
    values = np.where(is_gap, 0, scores)
    if scores.shape[1] > 1:
        return values, None, is_gap.any(axis=3)
    steps, distances = np.arange(scores.shape[2]), np.zeros_like(values[:, 0])
    for index, channel in np.argwhere(is_gap[:, 0].any(axis=1)):
        line, known = values[index, 0, :, channel], steps[~is_gap[index, 0, :, channel]]
        if len(known):
            line[:] = np.interp(steps, known, line[known])
        ends = np.concatenate([[-np.inf], known, [np.inf]])
        after = np.searchsorted(ends, steps)
        distances[index, :, channel] = np.minimum(ends[after] - steps, steps - ends[after - 1])
    return values, distances, None
