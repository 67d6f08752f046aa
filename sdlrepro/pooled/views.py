"""What a dictionary sees of a sample: a signal that is made from some of its channels."""

import math
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.pooled.geometry import Grid, Shape, Tiling
from sdlrepro.pooled.levels import Batch
from sdlrepro.pooled.spectrograms import FLOOR, Framing

_DARK = 0.1  # of an image's mean, is added before the logarithm, so that noise in black stays small
RUN = 8  # the steps, or pixels along each axis, over which a range or a roughness is taken
_MAX_GROUPS = 8  # of channels that have atoms of their own
_SMOOTHING = 32  # a series' speed is averaged over one part in so many
_IDLE = 0.1  # of its mean speed, is how quickly it progresses at rest


class Signal(IntEnum):
    """By the numbers that model files use."""

    VALUES = 0  # or their means, if frames have several
    SLOPES = 1  # the differences from step to step
    LOGARITHM = 2  # of the brightness, in which a mark has the same contrast in light and in shade
    SPECTROGRAM = 3  # the logarithm of the power, as an image with a row for each band
    BANDS = 4  # the same as a series with a channel for each band; of short frames, the envelopes
    RANGE = 5  # the root of the running range, which shows how large the swings are
    ROUGHNESS = 6  # the fourth root of the running mean of |second differences|


class View(NamedTuple):
    first: int  # channel
    stop: int
    signal: Signal = Signal.VALUES
    framing: Framing = Framing()

    @property
    def channels(self) -> slice:
        return slice(self.first, self.stop)

    @property
    def is_spectral(self) -> bool:
        return self.signal in (Signal.SPECTROGRAM, Signal.BANDS)

    @property
    def n_channels(self) -> int:
        """Of the signal."""
        if self.is_spectral:
            return self.framing.n_bands if self.signal == Signal.BANDS else 1
        return self.stop - self.first

    def shape(self, of_input: Shape) -> Shape:
        height = self.framing.n_bands if self.signal == Signal.SPECTROGRAM else of_input.height
        return Shape(height, self.framing.count(of_input.width), self.n_channels)

    def of(self, batch: Batch) -> np.ndarray:
        if self.is_spectral:
            logs = np.log(self.powers(batch)) * (-1 / math.log(FLOOR)) + 1  # from 0 to 1
            return logs.mT[:, None] if self.signal == Signal.BANDS else logs[..., None]
        values = batch.values[..., self.channels]
        if self.signal == Signal.SLOPES:
            slopes = np.diff(values, axis=2) if values.shape[2] > 1 else np.zeros_like(values)
            return np.concatenate([slopes[:, :, :1], slopes], axis=2)[:, :, : values.shape[2]]
        if self.signal == Signal.LOGARITHM:
            black = np.minimum(batch.black[self.channels], values.min(axis=(1, 2), keepdims=True))
            light = values - black
            means = light.mean(axis=(1, 2), keepdims=True).clip(1e-12)
            return np.log(light / means + _DARK).astype(values.dtype)
        if self.signal == Signal.RANGE:
            run = 1, min(RUN, values.shape[1]), RUN, 1
            return np.sqrt(ndimage.morphological_gradient(values, run))
        if self.signal == Signal.ROUGHNESS:
            bends = abs(ndimage.correlate1d(values, [1, -2, 1], axis=2, mode="mirror"))
            return np.sqrt(np.sqrt(ndimage.uniform_filter1d(bends, RUN, axis=2).clip(0)))
        return self.framing.means(values) if self.framing.hop > 1 else values

    def powers(self, batch: Batch) -> np.ndarray:
        """(n, bands, frames). The views of one framing share them."""
        values = batch.values[:, 0, :, self.channels]
        return batch.shared((*self[:2], self.framing), lambda: self.framing.powers(values))

    def windows(self, batch: Batch, grid: Grid, tilings: tuple[Tiling, ...]) -> np.ndarray:
        """As `Grid.windows`. A sound progresses while it is loud, and a series while it moves."""
        if not any(tiling.by_progress for tiling in tilings):
            return grid.windows(tilings, None)
        if self.is_spectral:
            return grid.windows(tilings, _progress(np.sqrt(self.powers(batch)).sum(axis=1)))
        progress = batch.shared("progress", lambda: _progress(_speeds(batch.values[:, 0])))
        return batch.shared((grid, tilings), lambda: grid.windows(tilings, progress))

    def known(self, batch: Batch, grid: Grid) -> np.ndarray:
        """(n, n_patches): a patch counts if each channel has a known value in its middle half."""
        if batch.distances is None:
            return np.ones((len(batch.values), len(grid)), dtype=bool)
        steps, hop = batch.distances.shape[1], self.framing.hop
        middles = np.minimum(grid.columns * hop + hop // 2, steps - 1)
        return batch.distances[:, middles, self.channels].max(axis=2) <= grid.scale.size * hop // 4


def channel_groups(n_channels: int) -> list[tuple[int, int]]:
    """Each channel alone, or runs of them if there are many."""
    n_groups = min(n_channels, _MAX_GROUPS)
    return list(pairwise(group * n_channels // n_groups for group in range(n_groups + 1)))


def signals(views: tuple[View, ...], batch: Batch) -> np.ndarray:
    """(n·n_views, height, width, channels), in planes as `Grid.lay_out` reads them."""

    def stacked() -> np.ndarray:
        if len(views) == 1:
            return views[0].of(batch)
        planes = np.stack([view.of(batch).transpose(0, 3, 1, 2) for view in views], axis=1)
        return np.ascontiguousarray(planes).reshape(-1, *planes.shape[2:]).transpose(0, 2, 3, 1)

    return batch.shared(views, stacked)


def _speeds(series: np.ndarray) -> np.ndarray:
    """(n, length), without the jitter of single steps."""
    smooth = ndimage.uniform_filter1d(series, max(series.shape[1] // _SMOOTHING, 1), axis=1)
    moves = ndimage.correlate1d(smooth, [-1, 0, 1], axis=1, mode="nearest")
    speeds = np.sqrt(np.einsum("nsc,nsc->ns", moves, moves))
    return speeds + _IDLE * speeds.mean(axis=1, keepdims=True) + 1e-9


def _progress(speeds: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return (speeds.cumsum(axis=1) - speeds / 2) / speeds.sum(axis=1, keepdims=True)
