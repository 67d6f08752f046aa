"""Preparing a patch for the encoder: it is cut out, centred, and divided by √(‖x‖² + floor)."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sdlrepro.coding.compiler import allocating, inlined, kernel
from sdlrepro.coding.simd import LANES, add, load, multiply, multiply_add, splat, store, total, zero


class Patching(NamedTuple):
    """Where the patches of a flat sample lie. A patch is made of runs of adjacent values."""

    corners: np.ndarray  # (n_patches,) where each patch begins
    runs: np.ndarray  # (n_channels, n_runs) where each run begins, counted from the corner
    run_length: int  # at most 16; a sample must go on for 16 values past the start of each run


class Cutter(NamedTuple):
    patching: Patching
    floor: float
    inside: np.ndarray  # (16,) 1 in the lanes of a run, and 0 after them
    levels: np.ndarray  # (n_channels,) the means of the patch that was last measured


@kernel
def smooth_and_take(
    planes: np.ndarray, down: int, across: int, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """The means in boxes of down × across values, at these rows and columns of each plane.

    `planes` is (n, channels, height, width), and its border's values go on outside it. Each sample
    gets a flat row, with 16 zeros at its end.
    """
    (n, n_channels, height, width), share = planes.shape, 1 / (down * across)
    samples = np.zeros((n, n_channels * len(rows) * len(columns) + LANES), planes.dtype)
    line, sums, left = np.empty(width), np.zeros(width + across), across // 2
    for index in range(n):
        filled = samples[index]
        for plane in planes[index]:
            for row in rows:
                line.fill(0)
                for near in range(row - down // 2, row - down // 2 + down):
                    for column, value in enumerate(plane[min(max(near, 0), height - 1)]):
                        line[column] += value
                if across == 1:
                    for place, column in enumerate(columns):
                        filled[place] = line[np.uintp(column)] * share
                else:
                    for step in range(width + across - 1):
                        sums[step + 1] = sums[step] + line[min(max(step - left, 0), width - 1)]
                    for place, column in enumerate(columns):
                        last = np.uintp(column + across)
                        filled[place] = (sums[last] - sums[np.uintp(column)]) * share
                filled = filled[len(columns) :]
    return samples


@allocating
def new_cutter(samples: np.ndarray, patching: Patching, floor: float) -> Cutter:
    inside = np.zeros(LANES, samples.dtype)
    for lane in range(patching.run_length):
        inside[lane] = 1
    return Cutter(patching, floor, inside, np.zeros(len(patching.runs), samples.dtype))


@inlined
def measure(cutter: Cutter, sample: np.ndarray, place: int) -> float:
    """Find a patch's `levels`, and return ‖x‖² without them."""
    (corners, runs, length), real = cutter.patching, sample.dtype.type
    corner, inside, squares = corners[place], load(cutter.inside, 0), zero(sample)
    for channel, starts in enumerate(runs):
        sums = zero(sample)
        for start in starts:
            sums = add(sums, load(sample, corner + start))
        level = total(multiply(sums, inside)) * real(1 / (len(starts) * length))
        cutter.levels[channel] = level
        for start in starts:
            centred = add(load(sample, corner + start), splat(-level))
            squares = multiply_add(centred, centred, squares)
    return total(multiply(squares, inside))


@inlined
def cut(cutter: Cutter, sample: np.ndarray, place: int, energy: float, patch: np.ndarray) -> None:
    """Write the patch that was last measured. `patch` needs room for 16 more values."""
    (corners, runs, length), real = cutter.patching, sample.dtype.type
    corner, filled = corners[place], 0
    shrink = multiply(load(cutter.inside, 0), splat(real(1) / np.sqrt(energy + real(cutter.floor))))
    for channel, starts in enumerate(runs):
        for start in starts:
            centred = add(load(sample, corner + start), splat(-cutter.levels[channel]))
            store(patch, filled, multiply(shrink, centred))
            filled += length


def centred_patches(
    samples: np.ndarray, patching: Patching, owners: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Patch `places[i]` of sample `owners[i]`, (n, n_features), before it is normalised."""
    runs = sliding_window_view(samples, patching.run_length, axis=1)
    patches = runs[owners[:, None, None], patching.corners[places, None, None] + patching.runs]
    patches -= patches.mean(axis=(2, 3), keepdims=True)
    return patches.reshape(len(owners), patching.runs.size * patching.run_length)
