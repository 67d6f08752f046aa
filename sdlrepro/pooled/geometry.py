"""The sizes of patches, where they lie, and the windows that pool them.

Every input is (height, width, channels). A series has height 1, and may have any width.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.coding.simd import LANES
from sdlrepro.pooled.cutting import Patching

MAX_TAPS = 9  # along each axis; a larger patch is sampled more coarsely
MAX_WINDOWS, _MAX_IMAGE_WINDOWS = 16, 8  # along each axis
_CELL_SIDE, _MAX_CELLS = 16, 24  # along each axis
_BLOCK_VALUES = 2**17
_ENOUGH_PATCHES = 4096  # of one size in one input
_MANY_PATCHES = 2**24  # in a training set; past this, every other one is left out


class Shape(NamedTuple):
    height: int
    width: int
    n_channels: int

    @property
    def is_series(self) -> bool:
        return self.height == 1

    @property
    def n_values(self) -> int:
        return math.prod(self)

    @property
    def block_size(self) -> int:
        """How many inputs to work on at a time."""
        return min(max(_BLOCK_VALUES // self.n_values, 1), 256)

    @property
    def most_windows(self) -> int:
        """Along an axis."""
        return MAX_WINDOWS if self.is_series else _MAX_IMAGE_WINDOWS

    @property
    def cells(self) -> tuple[int, int]:
        """The rows and columns of small squares in which peaks are sought."""
        rows, columns = (min(-(-side // _CELL_SIDE), _MAX_CELLS) for side in self[:2])
        return rows, columns


class Tiling(NamedTuple):
    """How many windows lie along each axis."""

    down: int
    across: int
    by_progress: bool = False  # whether they are even in a sample's progress, and not in time

    @property
    def size(self) -> int:
        return self.down * self.across


@dataclass(frozen=True)
class Scale:
    """The patches of one size. Each is centred on a position, so some reach past the border."""

    shape: Shape  # of a usual input
    n_taps: int  # the values that a patch takes along each axis,
    spacing: int  # which lie this far apart, and each average this many
    stride: int  # between positions
    staggered: bool  # keep only the positions on the white squares of a chessboard

    @property
    def size(self) -> int:
        return self.n_taps * self.spacing

    @property
    def taps(self) -> tuple[int, int]:
        """The rows and columns of an atom."""
        rows, columns = (min(self.n_taps, -(-side // self.spacing)) for side in self.shape[:2])
        return rows, columns

    def grid(self, width: int) -> "Grid":
        return self._usual_grid if width == self.shape.width else Grid(self, width)

    @cached_property
    def _usual_grid(self) -> "Grid":
        return Grid(self, self.shape.width)


class Grid:
    """One scale's patches in inputs of one width."""

    def __init__(self, scale: Scale, width: int) -> None:
        self.scale, self.sides = scale, (scale.shape.height, width)
        self._axes = axes = [
            np.arange((side - 1) % scale.stride // 2, side, scale.stride) for side in self.sides
        ]
        rows, columns = np.indices([len(axis) for axis in axes]).reshape(2, -1)
        self._kept = kept = (rows + columns) % (1 + scale.staggered) == 0
        self.rows, self.columns = axes[0][rows[kept]], axes[1][columns[kept]]  # of the centres
        reaches = [(taps - 1) * scale.spacing for taps in scale.taps]
        self._margins = [reach // 2 for reach in reaches]
        self._padded = self.sides[0] + reaches[0], round_up(width + reaches[1], scale.spacing)
        self._windows: dict[tuple[Tiling, ...], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def cells(self) -> np.ndarray:
        """The cell (n_patches,) that each patch's centre lies in."""
        (down, across), (height, width) = self.scale.shape.cells, self.sides
        return self.rows * down // height * across + self.columns * across // width

    def lay_out(self, inputs: np.ndarray) -> np.ndarray:
        """Smooth and pad inputs (n, height, width, channels), and flatten them for the kernels.

        Each row's values are regrouped so that those `spacing` apart become adjacent.
        """
        planes, spacing = inputs.transpose(0, 3, 1, 2), self.scale.spacing
        if spacing > 1:
            box = [min(spacing, side) for side in self.scale.shape[:2]]
            planes = ndimage.uniform_filter(planes, box, mode="nearest", axes=(2, 3))
        rows, columns = (
            np.clip(np.arange(padded) - margin, 0, side - 1)
            for padded, margin, side in zip(self._padded, self._margins, self.sides, strict=True)
        )
        regrouped = planes.take(rows, 2).take(columns.reshape(-1, spacing).T.ravel(), 3)
        samples = np.zeros((len(inputs), regrouped[0].size + LANES), inputs.dtype)
        samples[:, :-LANES] = regrouped.reshape(len(inputs), -1)
        return samples

    def patching(self, n_channels: int) -> Patching:
        """Where the patches lie in a row of `lay_out`."""
        (height, width), spacing, taps = self._padded, self.scale.spacing, self.scale.taps
        steps, phases = np.divmod(self.columns, spacing)
        runs = np.arange(n_channels)[:, None] * height + np.arange(taps[0]) * spacing
        corners = self.rows * width + phases * (width // spacing) + steps
        return Patching(corners, runs * width, taps[1])

    def windows(self, tilings: tuple[Tiling, ...], progress: np.ndarray | None) -> np.ndarray:
        """Each patch's weight in each Gaussian window of each tiling. A window sums to 1.

        It is (1, n_patches, n_windows and zeros to fill a vector). With the samples' `progress`
        (n, width), each has windows of its own.
        """
        if progress is None and tilings in self._windows:
            return self._windows[tilings]
        rows, columns = ((x + 0.5) / side for x, side in zip(self._axes, self.sides, strict=True))
        size, first = round_up(sum(tiling.size for tiling in tilings), LANES), 0
        n_sets, moved = (
            (1, columns) if progress is None else (len(progress), progress[:, self._axes[1]])
        )
        down = np.zeros((len(rows), size), np.float32)
        across = np.zeros((n_sets, len(columns), size), np.float32)
        for tiling in tilings:
            own = slice(first, first := first + tiling.size)
            bells = _bells(moved if tiling.by_progress else columns, tiling.across)
            down[:, own] = _bells(rows, tiling.down).repeat(tiling.across, axis=-1)
            across[..., own] = np.tile(bells, tiling.down)
        windows = across if len(rows) == 1 else down[:, None] * across[:, None]
        windows = windows.reshape(len(across), len(self._kept), size)
        if self.scale.staggered:
            windows = windows[:, self._kept]
            windows[..., :first] /= windows[..., :first].sum(axis=1, keepdims=True, dtype=float)
        return self._windows.setdefault(tilings, windows) if progress is None else windows

    def spread(self, by_patch: np.ndarray) -> np.ndarray:
        """Share each patch's value (n, n_patches) among the places that it covers: (n, h, w)."""
        maps = np.zeros((len(by_patch), *self.sides))
        maps[:, self.rows, self.columns] = by_patch
        box = [min(self.scale.size, side) for side in self.sides]
        return ndimage.uniform_filter(maps, box, axes=(1, 2))

    def boxes(self) -> np.ndarray:
        """Each patch's top, bottom, left and right (n_patches, 4), as the ends of slices."""
        ends, spacing = [], self.scale.spacing
        for axis, centres in enumerate((self.rows, self.columns)):
            starts = centres - self._margins[axis] - min(spacing, self.scale.shape[axis]) // 2
            ends += [
                *np.clip([starts, starts + self.scale.taps[axis] * spacing], 0, self.sides[axis])
            ]
        return np.transpose(ends)

    def as_map(self, by_patch: np.ndarray) -> np.ndarray:
        """From (k, n_patches) to (k, rows, columns), where adjacent patches are adjacent."""
        down, across = (np.unique(own, return_inverse=True)[1] for own in (self.rows, self.columns))
        maps = np.zeros((len(by_patch), down.max() + 1, across.max() + 1), by_patch.dtype)
        maps[:, down, across] = by_patch
        return maps


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _bells(places: np.ndarray, count: int) -> np.ndarray:
    """Gaussian windows (…, n_places, count) on places from 0 to 1, with σ half a cell."""
    middles = np.arange(count, dtype=places.dtype)[:, None] + 0.5
    exponents = -2 * (count > 1) * (places[..., None, :] * count - middles) ** 2
    exponents -= exponents.max(axis=-1, keepdims=True)
    bells = np.exp(exponents) * (exponents > -30)  # subnormal weights would slow the sums
    return (bells / bells.sum(axis=-1, keepdims=True)).mT


def plan_scales(shape: Shape, sizes: Sequence[int], n_samples: int) -> list[Scale]:
    """A scale for each size, which is rounded to whole taps."""
    area, scales = shape.height * shape.width, []
    thinned = math.ceil((area / _ENOUGH_PATCHES) ** (1 if shape.is_series else 0.5))
    for size in sizes:
        spacing = math.ceil(size / MAX_TAPS)
        least = min(spacing, 2) if shape.is_series else 1  # smoothing makes neighbours alike
        stride = max(spacing // 2, min(thinned, size // 2), least)
        staggered = n_samples * area > _MANY_PATCHES * stride ** (1 if shape.is_series else 2)
        scales.append(Scale(shape, round(size / spacing), spacing, stride, staggered))
    return list(dict.fromkeys(scales))
