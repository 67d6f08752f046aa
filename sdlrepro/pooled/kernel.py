"""Cutting patches, coding them and pooling their codes in one pass, and the way back.

Only one group of patches exists at a time. All the floating-point arrays of a call have one dtype.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import inlined, kernel
from sdlrepro.coding.simd import LANES, add, load, multiply, multiply_add, splat, store, total, zero
from sdlrepro.coding.support import add_scaled, dot
from sdlrepro.coding.workspace import aligned_rows
from sdlrepro.pooled.rounds import GROUP, Group, code_group, new_group


class Patching(NamedTuple):
    """Where the patches of a flat sample lie. A patch is made of runs of adjacent values."""

    corners: np.ndarray  # (n_patches,) where each patch begins
    runs: np.ndarray  # (n_channels, n_runs) where each run begins, counted from the corner
    run_length: int  # at most 16; a sample must go on for 16 values past the start of each run
    windows: np.ndarray  # (n_patches, 16) each patch's weight in each pool


class _Work(NamedTuple):
    patching: Patching
    group: Group
    filters: np.ndarray  # (n_features, width) Dᵀ
    thresholds: np.ndarray  # (width,) −κ/2
    floor: float
    inside: np.ndarray  # (16,) 1 in the lanes of a run, and 0 after them
    patches: np.ndarray  # (GROUP, n_features) centred and normalised
    places: np.ndarray  # (GROUP,) which patch each one is
    levels: np.ndarray  # (n_channels,) the means of the last patch
    changes: np.ndarray  # (16,) β by slot


@inlined
def _cut(work: _Work, sample: np.ndarray, corner: int, patch: np.ndarray) -> bool:
    """Centre each channel, and divide by √(‖x‖² + floor). Say if the code can be other than 0."""
    runs, length, real = work.patching.runs, work.patching.run_length, patch.dtype.type
    inside, squares = load(work.inside, 0), zero(patch)
    for channel, starts in enumerate(runs):
        sums = zero(patch)
        for start in starts:
            sums = add(sums, load(sample, corner + start))
        level = total(multiply(sums, inside)) * real(1 / (len(starts) * length))
        work.levels[channel] = level
        for start in starts:
            centred = add(load(sample, corner + start), splat(-level))
            squares = multiply_add(centred, centred, squares)
    energy = total(multiply(squares, inside))
    if energy <= work.thresholds[0] ** 2 * (energy + work.floor):
        return False
    shrink, filled = multiply(inside, splat(real(1) / np.sqrt(energy + real(work.floor)))), 0
    for channel, starts in enumerate(runs):
        for start in starts:
            centred = add(load(sample, corner + start), splat(-work.levels[channel]))
            store(patch, filled, multiply(shrink, centred))
            filled += length
    return True


@inlined
def _correlate(work: _Work, n_patches: int) -> None:
    """pushes = patches·Dᵀ − κ/2, six patches at a time, which fills the registers."""
    patches, pushes = work.patches, work.group.pushes
    for start in range(0, len(work.group.effects), LANES):
        for row in range(0, n_patches, 6):
            a = b = c = d = e = f = load(work.thresholds, start)
            six = patches[row:]
            for feature in range(len(work.filters)):
                atoms = load(work.filters[feature], start)
                a = multiply_add(splat(six[0, feature]), atoms, a)
                b = multiply_add(splat(six[1, feature]), atoms, b)
                c = multiply_add(splat(six[2, feature]), atoms, c)
                d = multiply_add(splat(six[3, feature]), atoms, d)
                e = multiply_add(splat(six[4, feature]), atoms, e)
                f = multiply_add(splat(six[5, feature]), atoms, f)
            six = pushes[row:]
            store(six[0], start, a)
            store(six[1], start, b)
            store(six[2], start, c)
            store(six[3], start, d)
            store(six[4], start, e)
            store(six[5], start, f)


@inlined
def _pool(work: _Work, signal: int, pooled: np.ndarray) -> None:
    group, window = work.group, work.patching.windows[work.places[signal]]
    for slot in range(group.depths[signal]):
        add_scaled(pooled[group.atoms[signal, slot]], group.codes[signal, slot], window, LANES)


@inlined
def _differentiate(
    work: _Work, signal: int, by_pooled: np.ndarray, by_patches: np.ndarray, by_codes: np.ndarray
) -> float:
    """With g = ∂L/∂α and β = (G_A + ρI)⁻¹g_A, add βxᵀ and βαᵀ to their sums, and return gᵀα."""
    group, window = work.group, work.patching.windows[work.places[signal]]
    atoms, code, depth = group.atoms[signal], group.codes[signal], group.depths[signal]
    changes, share = zero(code), 0.0
    for slot in range(depth):
        slope = dot(window, by_pooled[atoms[slot]], 0, LANES)
        changes = multiply_add(splat(slope), load(group.inverses[signal], slot * LANES), changes)
        share += slope * code[slot]
    store(work.changes, 0, changes)
    for slot in range(depth):
        add_scaled(
            by_patches[atoms[slot]], work.changes[slot], work.patches[signal], len(work.filters)
        )
        for other in range(depth):
            by_codes[atoms[slot], atoms[other]] += work.changes[slot] * code[other]
    return share


@inlined
def _visit_sample(
    work: _Work,
    sample: np.ndarray,
    pooled: np.ndarray,
    shares: np.ndarray,
    by_patches: np.ndarray,
    by_codes: np.ndarray,
) -> None:
    corners, windows = work.patching.corners, work.patching.windows
    n_atoms, backwards, n_waiting = len(work.group.effects), len(shares) > 0, 0
    for place in range(len(corners)):
        if _cut(work, sample, corners[place], work.patches[np.uintp(n_waiting)]):
            work.places[np.uintp(n_waiting)] = place
            n_waiting += 1
        for channel, level in enumerate(work.levels):
            row = pooled[np.uintp(n_atoms + 2 * channel + (level < 0))]
            if backwards:
                shares[place] += abs(level) * dot(windows[place], row, 0, LANES)
            else:
                add_scaled(row, abs(level), windows[place], LANES)
        if n_waiting == GROUP or place == len(corners) - 1:
            _correlate(work, n_waiting)
            code_group(work.group, n_waiting)
            for signal in range(n_waiting):
                if backwards:
                    share = _differentiate(work, signal, pooled, by_patches, by_codes)
                    shares[work.places[signal]] += share
                else:
                    _pool(work, signal, pooled)
            n_waiting = 0


@kernel
def _visit(
    samples: np.ndarray,
    patching: Patching,
    atoms: np.ndarray,
    gram: np.ndarray,
    kappa: float,
    floor: float,
    pooled: np.ndarray,
    shares: np.ndarray,
    by_patches: np.ndarray,
    by_codes: np.ndarray,
) -> None:
    """Fill `pooled` if `shares` has no columns. Else read it as a gradient, and fill the rest."""
    (n_atoms, n_features), n_channels, real = atoms.shape, len(patching.runs), samples.dtype
    group = new_group(gram)
    filters = aligned_rows(n_features, group.pushes.shape[1], real)
    patches = aligned_rows(GROUP, by_patches.shape[1] + LANES, real)
    filters.fill(0)
    patches.fill(0)
    thresholds = np.zeros(filters.shape[1], real)
    inside = np.zeros(LANES, real)
    for atom in range(n_atoms):
        thresholds[atom] = -kappa / 2
        for feature in range(n_features):
            filters[feature, atom] = atoms[atom, feature]
    for value in range(patching.run_length):
        inside[value] = 1
    places, levels = np.zeros(GROUP, np.uint32), np.zeros(n_channels, real)
    changes = np.zeros(LANES, real)
    work = _Work(
        patching, group, filters, thresholds, floor, inside, patches, places, levels, changes
    )
    for index in range(len(samples)):
        _visit_sample(work, samples[index], pooled[index], shares[index], by_patches, by_codes)


def pool_codes(
    samples: np.ndarray, patching: Patching, atoms: np.ndarray, kappa: float, floor: float
) -> np.ndarray:
    """Each window's sum of the patches' codes, (n_samples, k + 2·n_channels, 16).

    The last rows pool what centring takes away: the positive and the negative part of each
    channel's mean. Atoms (k, n_channels·n_runs·run_length) have at most unit norm.
    """
    pooled = np.zeros((len(samples), len(atoms) + 2 * len(patching.runs), LANES), samples.dtype)
    _run(samples, patching, atoms, kappa, floor, pooled, 0)
    return pooled


def trace_back(
    samples: np.ndarray,
    patching: Patching,
    atoms: np.ndarray,
    kappa: float,
    floor: float,
    by_pooled: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For L = ⟨by_pooled, pool_codes(…)⟩: ∂L/∂D, and each patch's share of L in each sample.

    ∂L/∂D = Σ β(x − Dα)ᵀ − α(Dβ)ᵀ, as in task-driven dictionary learning (Mairal, Bach and Ponce,
    2012). Coding the patches again costs less than keeping them.
    """
    by_pooled = np.ascontiguousarray(by_pooled, samples.dtype)
    return _run(samples, patching, atoms, kappa, floor, by_pooled, len(patching.corners))


def _run(
    samples: np.ndarray,
    patching: Patching,
    atoms: np.ndarray,
    kappa: float,
    floor: float,
    pooled: np.ndarray,
    n_shares: int,
) -> tuple[np.ndarray, np.ndarray]:
    real, (n_atoms, n_features) = samples.dtype, atoms.shape
    atoms = np.array(atoms, real, order="C")
    shares = np.zeros((len(samples), n_shares), real)
    by_patches = np.zeros((n_atoms, -(-n_features // LANES) * LANES), real)
    by_codes = np.zeros((n_atoms, n_atoms), real)
    sums = (pooled, shares, by_patches, by_codes)
    _visit(samples, patching, atoms, atoms @ atoms.T, float(kappa), float(floor), *sums)
    return by_patches[:, :n_features] - (by_codes + by_codes.T) @ atoms, shares
