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

from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.simd import LANES, load, multiply, store
from sdlrepro.pooled.cutting import Patching, smooth_and_take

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

    @cached_property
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
        kept = (rows + columns) % (1 + scale.staggered) == 0
        self._indices = rows[kept], columns[kept]
        self.rows, self.columns = axes[0][rows[kept]], axes[1][columns[kept]]  # of the centres
        reaches = [(taps - 1) * scale.spacing for taps in scale.taps]
        self._margins = [reach // 2 for reach in reaches]
        self._padded = self.sides[0] + reaches[0], round_up(width + reaches[1], scale.spacing)
        self._windows: dict[tuple[Tiling, ...], tuple[np.ndarray, ...]] = {}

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
        return smooth_and_take(np.ascontiguousarray(inputs.transpose(0, 3, 1, 2)), *self._layout)

    @cached_property
    def _layout(self) -> tuple[int, int, np.ndarray, np.ndarray]:
        spacing, (height, width, _) = self.scale.spacing, self.scale.shape
        rows, columns = (
            np.clip(np.arange(padded) - margin, 0, side - 1)
            for padded, margin, side in zip(self._padded, self._margins, self.sides, strict=True)
        )
        regrouped = columns.reshape(-1, spacing).T.ravel()
        return min(spacing, height), min(spacing, width), rows, regrouped

    def patching(self, n_channels: int) -> Patching:
        """Where the patches lie in a row of `lay_out`."""
        (height, width), spacing, taps = self._padded, self.scale.spacing, self.scale.taps
        runs = np.arange(n_channels)[:, None] * height + np.arange(taps[0]) * spacing
        return Patching(self._corners, runs * width, taps[1])

    @cached_property
    def _corners(self) -> np.ndarray:
        width, (steps, phases) = self._padded[1], np.divmod(self.columns, self.scale.spacing)
        return self.rows * width + phases * (width // self.scale.spacing) + steps

    def windows(self, tilings: tuple[Tiling, ...], progress: np.ndarray | None) -> np.ndarray:
        """Each patch's weight in each Gaussian window of each tiling. A window sums to 1.

        It is (1, n_patches, n_windows and zeros to fill a vector). With the samples' `progress`
        (n, width), each has windows of its own.
        """
        if tilings not in self._windows:
            self._windows[tilings] = self._even_windows(tilings)
        (down, across, windows), first = self._windows[tilings], 0
        if progress is None:
            return windows
        across, moved = across.repeat(len(progress), 0), progress[:, self._axes[1]].astype(float)
        for tiling in tilings:
            if tiling.by_progress:
                _fill_bells(moved, tiling.across, 1, across, first, first + tiling.size)
            first += tiling.size
        return self._crossed(down, across)

    def _even_windows(self, tilings: tuple[Tiling, ...]) -> tuple[np.ndarray, ...]:
        """The weights of each row and each column of patches, and the windows that they make."""
        rows, columns = ((x + 0.5) / side for x, side in zip(self._axes, self.sides, strict=True))
        size, first = round_up(sum(tiling.size for tiling in tilings), LANES), 0
        down, across = (np.zeros((1, len(own), size), np.float32) for own in (rows, columns))
        for tiling in tilings:
            own = first, (first := first + tiling.size)
            _fill_bells(rows[None], tiling.down, tiling.across, down, *own)
            _fill_bells(columns[None], tiling.across, 1, across, *own)
        return down[0], across, self._crossed(down[0], across)

    def _crossed(self, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        if len(down) == 1 and not self.scale.staggered:
            return across
        return _cross(down, across, *self._indices)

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


@kernel
def _fill_bells(
    places: np.ndarray, count: int, repeats: int, weights: np.ndarray, first: int, stop: int
) -> None:
    """Gaussian windows on rising places (n, n_places) from 0 to 1, with σ half a cell.

    They go to `weights[..., first:stop]`: each `repeats` times in a row, and then all over again.
    """
    bell = np.empty(places.shape[1])
    for sample, own in enumerate(places):
        for number in range(count):
            highest, total = -np.inf, 0.0
            for index, place in enumerate(own):
                bell[index] = -2 * (count > 1) * (place * count - number - 0.5) ** 2
                highest = max(highest, bell[index])
            for index in range(len(bell)):  # subnormal weights would slow the sums
                exponent = np.float32(bell[index] - highest)
                bell[index] = np.exp(exponent) if exponent > -30 else 0
                total += bell[index]
            for column in range(first, stop):
                if (column - first) // repeats % count == number:
                    for index, height in enumerate(bell):
                        weights[sample, index, column] = height * (1 / total)


@kernel
def _cross(
    down: np.ndarray, across: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """The products of each patch's weights for its row and its column. Each window sums to 1."""
    windows = np.empty((len(across), len(rows), down.shape[1]), np.float32)
    for sample, own in enumerate(windows):
        for start in range(0, down.shape[1], LANES):
            sums = np.full(LANES, 1e-30)
            for patch, row in enumerate(rows):
                weights = multiply(
                    load(down[row], start), load(across[sample, columns[patch]], start)
                )
                store(own[patch], start, weights)
                for lane in range(LANES):
                    sums[lane] += own[patch, np.uintp(start + lane)]
            gains = (1 / sums).astype(np.float32)
            for patch in range(len(rows)):
                store(own[patch], start, multiply(load(own[patch], start), load(gains, 0)))
    return windows


def plan_scales(shape: Shape, sizes: Sequence[int], n_samples: int) -> list[Scale]:
    """A scale for each size, which is rounded to whole taps.

    Skipping more positions would cost no accuracy on archive data, but loses short, faint events.
    """
    area, scales = shape.height * shape.width, []
    thinned = math.ceil((area / _ENOUGH_PATCHES) ** (1 if shape.is_series else 0.5))
    for size in sizes:
        spacing = math.ceil(size / MAX_TAPS)
        least = min(spacing, 2) if shape.is_series else 1  # smoothing makes neighbours alike
        stride = max(spacing // 2, min(thinned, size // 2), least)
        staggered = n_samples * area > _MANY_PATCHES * stride ** (1 if shape.is_series else 2)
        scales.append(Scale(shape, round(size / spacing), spacing, stride, staggered))
    return list(dict.fromkeys(scales))
