"""Coding with one atom whose coefficient is 1. A richer code would reconstruct faults as well."""

import numpy as np

from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.simd import LANES, exceeds, larger, load, multiply, multiply_add, splat, store
from sdlrepro.pooled.cutting import Patching, cut, measure, new_cutter


@kernel
def cut_patches(
    samples: np.ndarray, patching: Patching, owners: np.ndarray, places: np.ndarray, floor: float
) -> np.ndarray:
    """As `centred_patches`, and then normalised. With a floor of 0, the values stay as they are."""
    cutter = new_cutter(samples, patching, floor or 1.0)
    size = patching.runs.size * patching.run_length
    patches, energy = np.empty(len(places) * size + LANES, samples.dtype), samples.dtype.type(0)
    for index, place in enumerate(places):
        if floor:
            energy = measure(cutter, samples[owners[index]], place)
        cut(cutter, samples[owners[index]], place, energy, patches[index * size :])
    return patches[:-LANES].reshape(len(places), size)


@kernel
def nearest_atoms(patches: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each patch x, min ‖x − d‖ over the atoms d, and that atom's number.

    It maximises xᵀd − ‖d‖²/2, for 16 patches in the lanes of a vector and four atoms at a time.
    """
    (n, size), last, real = patches.shape, len(atoms) - 1, patches.dtype.type
    offsets, columns = np.sum(atoms * atoms, axis=1) / real(-2), np.zeros(size * LANES, real)
    squares, numbers = np.zeros(n + LANES, real), np.zeros(n + LANES, real)
    for first in range(0, n, LANES):
        for lane in range(min(LANES, n - first)):
            for feature in range(size):
                columns[feature * LANES + lane] = patches[first + lane, feature]
                squares[first + lane] += patches[first + lane, feature] ** 2
        best, winners = splat(real(-np.inf)), splat(real(0))
        for i in range(0, len(atoms), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = splat(offsets[i]), splat(offsets[j]), splat(offsets[k]), splat(offsets[m])
            for feature in range(size):
                values = load(columns, feature * LANES)
                a = multiply_add(splat(atoms[i, feature]), values, a)
                b = multiply_add(splat(atoms[j, feature]), values, b)
                c = multiply_add(splat(atoms[k, feature]), values, c)
                d = multiply_add(splat(atoms[m, feature]), values, d)
            for number, fit in ((i, a), (j, b), (k, c), (m, d)):
                winners = larger(winners, multiply(exceeds(fit, best), splat(real(number))))
                best = larger(fit, best)
        store(squares, first, multiply_add(splat(real(-2)), best, load(squares, first)))
        store(numbers, first, winners)
    return np.sqrt(np.maximum(squares[:n], real(0))), numbers[:n].astype(np.intp)
