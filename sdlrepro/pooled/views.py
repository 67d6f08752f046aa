"""What a dictionary sees of an input: some of its channels, or their slopes, with gaps bridged."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.geometry import Grid, Shape

_MAX_GROUPS = 8  # of channels that have atoms of their own


class Bridged(NamedTuple):
    values: np.ndarray  # (n, height, width, channels) finite standard scores
    distances: np.ndarray | None  # (n, width, channels) to a known value, if a series has gaps


class View(NamedTuple):
    first: int  # channel
    stop: int
    is_slope: bool  # the differences from step to step, in place of the values

    @property
    def n_channels(self) -> int:
        return self.stop - self.first

    def of(self, inputs: Bridged) -> np.ndarray:
        values = inputs.values[..., self.first : self.stop]
        if self.is_slope and values.shape[2] > 1:
            slopes = np.diff(values, axis=2)
            return np.concatenate([slopes[:, :, :1], slopes], axis=2)
        return np.zeros_like(values) if self.is_slope else values

    def known(self, inputs: Bridged, grid: Grid) -> np.ndarray:
        """(n, n_patches): a patch counts if each channel has a known value in its middle half."""
        if inputs.distances is None:
            return np.ones((len(inputs.values), len(grid)), dtype=bool)
        distances = inputs.distances[:, grid.columns, self.first : self.stop]
        return distances.max(axis=2) <= grid.scale.size // 4


def usual_views(shape: Shape) -> list[View]:
    """All channels together. A series adds their slopes, and the same for each channel alone."""
    if not shape.is_series:
        return [View(0, shape.n_channels, False)]
    n_groups = min(shape.n_channels, _MAX_GROUPS)
    ends = [group * shape.n_channels // n_groups for group in range(n_groups + 1)]
    groups = dict.fromkeys([(0, shape.n_channels), *pairwise(ends)])
    return [View(*group, is_slope) for group in groups for is_slope in (False, True)]


def bridge(scores: np.ndarray) -> Bridged:
    """Draw a straight line across each gap of a series. In an image, NaN becomes the mean."""
    is_gap = np.isnan(scores)
    if not is_gap.any():
        return Bridged(scores, None)
    values = np.where(is_gap, 0, scores)
    if not Shape(*scores.shape[1:]).is_series:
        return Bridged(values, None)
    steps, distances = np.arange(scores.shape[2]), np.zeros_like(values[:, 0])
    for index, channel in np.argwhere(is_gap[:, 0].any(axis=1)):
        line, known = values[index, 0, :, channel], steps[~is_gap[index, 0, :, channel]]
        if len(known):
            line[:] = np.interp(steps, known, line[known])
        ends = np.r_[-np.inf, known, np.inf]
        after = np.searchsorted(ends, steps)
        distances[index, :, channel] = np.minimum(ends[after] - steps, steps - ends[after - 1])
    return Bridged(values, distances)
