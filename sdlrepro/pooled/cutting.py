"""Preparing a patch for the encoder: it is cut out, centred, and divided by √(‖x‖² + floor).

Dictionaries learn from these patches, and `kernel` codes them, so both see the same.
"""

from typing import NamedTuple

import numpy as np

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


def cut_patches(
    samples: np.ndarray, patching: Patching, floor: float, owners: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Patch `places[i]` of sample `owners[i]`, (n, n_features), and its ‖x‖² once centred."""
    patches = np.zeros(
        (len(owners), patching.runs.size * patching.run_length + LANES), samples.dtype
    )
    energies = np.zeros(len(owners), samples.dtype)
    _cut_all(samples, patching, float(floor), owners, places, patches, energies)
    return patches[:, :-LANES], energies


@kernel
def _cut_all(
    samples: np.ndarray,
    patching: Patching,
    floor: float,
    owners: np.ndarray,
    places: np.ndarray,
    patches: np.ndarray,
    energies: np.ndarray,
) -> None:
    cutter = new_cutter(samples, patching, floor)
    for index in range(len(owners)):
        sample, place = samples[owners[index]], places[index]
        energies[index] = measure(cutter, sample, place)
        cut(cutter, sample, place, energies[index], patches[index])
