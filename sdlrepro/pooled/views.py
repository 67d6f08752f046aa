"""What a dictionary sees of a sample: a signal that is made from some of its channels."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.geometry import Grid
from sdlrepro.pooled.levels import Batch

_DARK = 0.1  # of an image's mean, is added before the logarithm, so that noise in black stays small


class Signal(IntEnum):
    """By the numbers that model files use."""

    VALUES = 0
    SLOPES = 1  # the differences from step to step
    LOGARITHM = 2  # of the brightness, in which a mark has the same contrast in light and in shade


class View(NamedTuple):
    first: int  # channel
    stop: int
    signal: Signal = Signal.VALUES

    @property
    def n_channels(self) -> int:
        return self.stop - self.first

    @property
    def channels(self) -> slice:
        return slice(self.first, self.stop)

    def of(self, batch: Batch) -> np.ndarray:
        values = batch.values[..., self.channels]
        if self.signal == Signal.SLOPES:
            slopes = np.diff(values, axis=2) if values.shape[2] > 1 else np.zeros_like(values)
            return np.concatenate([slopes[:, :, :1], slopes], axis=2)[:, :, : values.shape[2]]
        if self.signal == Signal.LOGARITHM:
            black = np.minimum(batch.black[self.channels], values.min(axis=(1, 2), keepdims=True))
            light = values - black
            means = light.mean(axis=(1, 2), keepdims=True).clip(1e-12)
            return np.log(light / means + _DARK).astype(values.dtype)
        return values

    def known(self, batch: Batch, grid: Grid) -> np.ndarray:
        """(n, n_patches): a patch counts if each channel has a known value in its middle half."""
        if batch.distances is None:
            return np.ones((len(batch.values), len(grid)), dtype=bool)
        return batch.distances[:, grid.columns, self.channels].max(axis=2) <= grid.scale.size // 4
