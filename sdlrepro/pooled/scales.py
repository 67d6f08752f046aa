"""The sizes of patches, where they lie, and the windows that pool them.

Every input is (height, width, channels). A series has height 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.coding.simd import LANES
from sdlrepro.pooled.kernel import Patching

MAX_WINDOWS = LANES
MAX_TAPS = 9  # along each axis; a larger patch is sampled more coarsely
_SMALL_SIDE = 20
_BLOCK_VALUES = 2**17
_ENOUGH_PATCHES = 4096  # of one size in one input
_MANY_PATCHES = 2**24  # in a training set; past this, every other one is left out


class Shape(NamedTuple):
    height: int
    width: int
    n_channels: int

    @property
    def is_series(self) -> bool:
        return min(self.height, self.width) == 1

    @property
    def n_values(self) -> int:
        return math.prod(self)

    @property
    def block_size(self) -> int:
        """How many inputs to work on at a time."""
        return min(max(_BLOCK_VALUES // self.n_values, 1), 256)


@dataclass(frozen=True)
class Scale:
    """The patches of one size. Each is centred on a position, so some reach past the border."""

    shape: Shape
    n_taps: int  # the values that a patch takes along each axis,
    spacing: int  # which lie this far apart, and each average this many
    stride: int  # between positions
    staggered: bool  # keep only the positions on the white squares of a chessboard
    n_windows: int  # along each axis that is longer than 1

    @property
    def size(self) -> int:
        return self.n_taps * self.spacing

    @property
    def taps(self) -> tuple[int, int]:
        """The rows and columns of an atom."""
        rows, columns = (min(self.n_taps, -(-side // self.spacing)) for side in self.shape[:2])
        return rows, columns

    @property
    def n_pools(self) -> int:
        return math.prod(self.n_windows for side in self.shape[:2] if side > 1)

    @cached_property
    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each patch's centre."""
        axes = [
            np.arange((side - 1) % self.stride // 2, side, self.stride) for side in self.shape[:2]
        ]
        rows, columns = np.indices([len(axis) for axis in axes]).reshape(2, -1)
        kept = (rows + columns) % (1 + self.staggered) == 0
        return axes[0][rows[kept]], axes[1][columns[kept]]

    @cached_property
    def patching(self) -> Patching:
        """Where the patches lie in a row of `lay_out`."""
        (rows, columns), (height, width) = self.positions, self._padded
        corners = rows * width + columns % self.spacing * (width // self.spacing)
        runs = (
            np.arange(self.shape.n_channels)[:, None] * height
            + np.arange(self.taps[0]) * self.spacing
        )
        down, across = map(self._bells, self.positions, self.shape[:2])
        weights = (down[:, :, None] * across[:, None]).reshape(len(rows), -1)
        windows = np.zeros((len(rows), LANES), np.float32)
        windows[:, : self.n_pools] = weights / weights.sum(axis=0)
        return Patching(corners + columns // self.spacing, runs * width, self.taps[1], windows)

    def lay_out(self, inputs: np.ndarray) -> np.ndarray:
        """Smooth and pad inputs (n, height, width, channels), and flatten them for the kernel.

        Each row's values are regrouped so that those `spacing` apart become adjacent.
        """
        planes = inputs.transpose(0, 3, 1, 2)
        if self.spacing > 1:
            box = [min(self.spacing, side) for side in self.shape[:2]]
            planes = ndimage.uniform_filter(planes, box, mode="nearest", axes=(2, 3))
        rows, columns = (
            np.clip(np.arange(padded) - (taps - 1) * self.spacing // 2, 0, side - 1)
            for padded, taps, side in zip(self._padded, self.taps, self.shape, strict=False)
        )
        regrouped = planes.take(rows, 2).take(columns.reshape(-1, self.spacing).T.ravel(), 3)
        return np.pad(regrouped.reshape(len(inputs), -1), [(0, 0), (0, LANES)])

    def spread(self, by_patch: np.ndarray) -> np.ndarray:
        """Share each patch's value (n, n_patches) among the places that it covers: (n, h, w)."""
        maps = np.zeros((len(by_patch), *self.shape[:2]))
        maps[:, *self.positions] = by_patch
        box = [min(self.size, side) for side in self.shape[:2]]
        return ndimage.uniform_filter(maps, box, axes=(1, 2))

    @property
    def _padded(self) -> tuple[int, int]:
        height, width = (
            side + (taps - 1) * self.spacing
            for side, taps in zip(self.shape, self.taps, strict=False)
        )
        return height, -(-width // self.spacing) * self.spacing

    def _bells(self, positions: np.ndarray, side: int) -> np.ndarray:
        """Gaussian windows (n_patches, n_windows) along one axis, with σ half a cell."""
        if side == 1 or self.n_windows == 1:
            return np.ones((len(positions), 1))
        cells = (positions[:, None] + 0.5) * self.n_windows / side
        return np.exp(-2 * (cells - 0.5 - np.arange(self.n_windows)) ** 2)


def usual_sizes(shape: Shape) -> list[int]:
    """Sizes that double, up to a series' length or a third of an image's side."""
    if shape.is_series:
        sizes, largest = [MAX_TAPS], shape.height * shape.width
    else:
        side = math.isqrt(shape.height * shape.width)
        sizes, largest = [3, 5, 7] if side < _SMALL_SIDE else [5, MAX_TAPS], side // 3
    while 2 * sizes[-1] <= largest:
        sizes.append(2 * sizes[-1])
    return sorted({min(size, max(shape[:2])) for size in sizes})


def usual_windows(shape: Shape) -> list[int]:
    """The numbers of windows along an axis that are worth validating."""
    return [n for n in ([1, 4, 16] if shape.is_series else [1, 2, 4]) if n <= max(shape[:2])]


def plan_scales(shape: Shape, sizes: Sequence[int], n_samples: int) -> list[Scale]:
    """A scale with one window for each size, which is rounded to whole taps."""
    area, scales = shape.height * shape.width, []
    thinned = math.ceil((area / _ENOUGH_PATCHES) ** (1 if shape.is_series else 0.5))
    for size in sizes:
        spacing = math.ceil(size / MAX_TAPS)
        stride = max(spacing // 2, min(thinned, size // 2), 1)
        staggered = n_samples * area > _MANY_PATCHES * stride ** (1 if shape.is_series else 2)
        scales.append(Scale(shape, round(size / spacing), spacing, stride, staggered, 1))
    return list(dict.fromkeys(scales))
