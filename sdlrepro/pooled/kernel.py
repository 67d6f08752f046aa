"""Cutting patches, coding them and summing up their codes in one pass, and the way back.

Only one group of patches exists at a time. All the floating-point arrays of a call have one dtype.
tests/pooled/oracle.py does the same in plain NumPy.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import inlined, kernel
from sdlrepro.coding.simd import (
    LANES,
    add,
    exceeds,
    larger,
    load,
    multiply,
    multiply_add,
    splat,
    store,
    zero,
)
from sdlrepro.coding.support import add_scaled, dot
from sdlrepro.coding.workspace import aligned_rows
from sdlrepro.pooled.cutting import Cutter, Patching, cut, measure, new_cutter
from sdlrepro.pooled.encoder import GROUP, Group, code_group, new_group
from sdlrepro.pooled.geometry import round_up
from sdlrepro.pooled.whitening import NO_WHITENING, whiten

# The rows of `Sums.by_atom`. A patch has the code α, the norm r before it was normalised, and the
# thresholded correlation p = max(Dᵀx − κ/2, 0): each atom's code if it had no rivals.
LARGEST = 0  # max α
LOUDNESS = 1  # Σ α·r
CLOSEST = 2  # max p
LOUDEST = 3  # max p·r
FREQUENCY = 4  # how often p exceeds CLEAR_MATCH
N_STATISTICS = 5
CLEAR_MATCH = 0.15


class Job(NamedTuple):
    """The patches of some samples, and how they are coded.

    Several dictionaries of one shape may share a job. Then each input has a row for each in turn.
    """

    samples: np.ndarray  # (n, n_values)
    patching: Patching
    known: np.ndarray  # (n, n_patches) the others are left out
    windows: np.ndarray  # (a divisor of n, n_patches, whole vectors) each patch's weight in each
    atoms: np.ndarray  # (n_dictionaries, k, n_channels·n_runs·run_length) of at most unit norm
    whitening: np.ndarray  # W, as in `whitening`: what is coded is W times the normalised patch
    kappa: float
    floors: np.ndarray  # (n_dictionaries,)
    tolerance: float  # no atom enters a code for a smaller violation
    cells: np.ndarray = np.zeros(0, int)  # (n_patches,) for `find_peaks`


class Sums(NamedTuple):
    """What is kept of the patches. The last two have no rows unless details are asked for."""

    # (n, k + 2·n_channels, n_windows) the weighted sums of the codes, and then of what centring
    # takes away: the positive and the negative part of each channel's mean.
    by_window: np.ndarray
    by_atom: np.ndarray  # (n, N_STATISTICS, k), or from `find_peaks` (n, n_cells, k)
    by_patch: np.ndarray  # (n, n_channels + 1, n_patches) each channel's mean, and r


class _Trace(NamedTuple):
    """The way back, where `Sums` holds the slopes of a loss L."""

    peaks: np.ndarray  # `by_atom` as it was found; a maximum turns infinite once it has been met
    shares: np.ndarray  # (n, n_patches, 1 or k + 1); without patches on the way forward
    by_patches: np.ndarray  # (k, whole vectors) Σβxᵀ
    by_codes: np.ndarray  # (k, k) Σβαᵀ


class _Work(NamedTuple):
    cutter: Cutter
    group: Group
    filters: np.ndarray  # (n_features, width) (DW)ᵀ
    thresholds: np.ndarray  # (width,) −κ/2
    faint: float  # a normalised patch with less than this ‖x‖² has the code zero
    tolerance: float
    windows: np.ndarray
    n_sharing: int  # the samples that share a set of windows
    cells: np.ndarray
    patches: np.ndarray  # (GROUP, n_features) centred and normalised
    places: np.ndarray  # (GROUP,) which patch each one is
    norms: np.ndarray  # (GROUP,) r
    changes: np.ndarray  # (16,) β by slot


@inlined
def _correlate(work: _Work, n_patches: int) -> None:
    """correlations = patches·filters − κ/2, six patches at a time, which fills the registers."""
    patches, correlations = work.patches, work.group.correlations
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
            six = correlations[row:]
            store(six[0], start, a)
            store(six[1], start, b)
            store(six[2], start, c)
            store(six[3], start, d)
            store(six[4], start, e)
            store(six[5], start, f)


@inlined
def _own(work: _Work, index: int) -> np.uintp:
    """Which of the sets of windows is this sample's."""
    return np.uintp(index // work.n_sharing)


@inlined
def _add_code(work: _Work, signal: int, windows: np.ndarray, by_window: np.ndarray) -> None:
    group, window = work.group, windows[work.places[signal]]
    for slot in range(group.depths[signal]):
        row = by_window[group.atoms[signal, slot]]
        add_scaled(row, group.codes[signal, slot], window, len(window))


@inlined
def _add_details(work: _Work, n_signals: int, by_atom: np.ndarray) -> None:
    """The rows of `by_atom` fill whole vectors."""
    group, clear = work.group, splat(by_atom.dtype.type(CLEAR_MATCH))
    for signal in range(n_signals):
        for slot in range(group.depths[signal]):
            atom, code = group.atoms[signal, slot], group.codes[signal, slot]
            by_atom[LARGEST, atom] = max(by_atom[LARGEST, atom], code)
            by_atom[LOUDNESS, atom] += code * work.norms[signal]
    for start in range(0, by_atom.shape[1], LANES):
        closest, loudest = load(by_atom[CLOSEST], start), load(by_atom[LOUDEST], start)
        frequency = load(by_atom[FREQUENCY], start)
        for signal in range(n_signals):
            correlations = load(group.correlations[signal], start)
            closest = larger(correlations, closest)
            loudest = larger(multiply(correlations, splat(work.norms[signal])), loudest)
            frequency = add(frequency, exceeds(correlations, clear))
        store(by_atom[CLOSEST], start, closest)
        store(by_atom[LOUDEST], start, loudest)
        store(by_atom[FREQUENCY], start, frequency)


@inlined
def _is_peak(peaks: np.ndarray, atom: int, value: float) -> bool:
    """True for the first patch that gave a maximum."""
    if value <= 0 or value < peaks[atom]:
        return False
    peaks[atom] = np.inf
    return True


@inlined
def _trace_code(work: _Work, signal: int, slopes: Sums, trace: _Trace, index: int) -> None:
    """With g = ∂L/∂α and β = (G_A + ρI)⁻¹g_A, add βxᵀ, βαᵀ and the shares g·α to their sums."""
    group, place, by_atom = work.group, work.places[signal], slopes.by_atom[index]
    atoms, code, depth = group.atoms[signal], group.codes[signal], group.depths[signal]
    window, shares = work.windows[_own(work, index), place], trace.shares[index, place]
    changes = zero(code)
    for slot in range(depth):
        atom = atoms[slot]
        slope = dot(window, slopes.by_window[index, atom], 0, len(window))
        if len(by_atom):
            slope += by_atom[LOUDNESS, atom] * work.norms[signal]
            if _is_peak(trace.peaks[index, LARGEST], atom, code[slot]):
                slope += by_atom[LARGEST, atom]
        changes = multiply_add(splat(slope), load(group.inverses[signal], slot * LANES), changes)
        shares[atom if len(shares) > 1 else np.uint32(0)] += slope * code[slot]
    store(work.changes, 0, changes)
    for slot in range(depth):
        change = work.changes[slot]
        add_scaled(trace.by_patches[atoms[slot]], change, work.patches[signal], len(work.filters))
        for other in range(depth):
            trace.by_codes[atoms[slot], atoms[other]] += change * code[other]


@inlined
def _trace_matches(
    work: _Work, signal: int, by_atom: np.ndarray, trace: _Trace, index: int
) -> None:
    """p is linear in its atom. A count has no slope, but each patch in it has a share."""
    shares, peaks = trace.shares[index, work.places[signal]], trace.peaks[index]
    correlations, norm = work.group.correlations[signal], work.norms[signal]
    real = by_atom.dtype.type
    for atom in range(by_atom.shape[1]):
        match, slope = correlations[atom], real(0)
        if _is_peak(peaks[CLOSEST], atom, match):
            slope += by_atom[CLOSEST, atom]
        if _is_peak(peaks[LOUDEST], atom, match * norm):
            slope += by_atom[LOUDEST, atom] * norm
        if slope != 0:
            add_scaled(trace.by_patches[atom], slope, work.patches[signal], len(work.filters))
        counted = by_atom[FREQUENCY, atom] if match > real(CLEAR_MATCH) else real(0)
        shares[atom if len(shares) > 1 else 0] += slope * match + counted


@inlined
def _visit_peaks(
    work: _Work, n_signals: int, by_cell: np.ndarray, trace: _Trace, index: int
) -> None:
    for signal in range(n_signals):
        place, found = work.places[signal], work.group.correlations[signal]
        cell, shares = work.cells[place], trace.shares[index]
        if len(shares):
            for atom in range(by_cell.shape[1]):
                if _is_peak(trace.peaks[index, cell], atom, found[atom]):
                    shares[place, atom if shares.shape[1] > 1 else 0] += (
                        by_cell[cell, atom] * found[atom]
                    )
        else:
            for start in range(0, by_cell.shape[1], LANES):
                store(by_cell[cell], start, larger(load(found, start), load(by_cell[cell], start)))


@inlined
def _visit_group(work: _Work, n_signals: int, sums: Sums, trace: _Trace, index: int) -> None:
    _correlate(work, n_signals)
    if len(work.cells):
        _visit_peaks(work, n_signals, sums.by_atom[index], trace, index)
        return
    code_group(work.group, n_signals, work.tolerance)
    by_window, by_atom = sums.by_window[index], sums.by_atom[index]
    windows = work.windows[_own(work, index)]
    for signal in range(n_signals):
        if trace.shares.shape[1]:
            _trace_code(work, signal, sums, trace, index)
            if len(by_atom):
                _trace_matches(work, signal, by_atom, trace, index)
        else:
            _add_code(work, signal, windows, by_window)
    if len(by_atom) and not trace.shares.shape[1]:
        _add_details(work, n_signals, by_atom)


@inlined
def _visit_sample(work: _Work, job: Job, sums: Sums, trace: _Trace, index: int) -> None:
    sample, known, shares = job.samples[index], job.known[index], trace.shares[index]
    by_window, by_patch = sums.by_window[index], sums.by_patch[index]
    cutter, windows = work.cutter, work.windows[_own(work, index)]
    n_atoms, n_waiting = job.atoms.shape[1], 0
    for place in range(len(known)):
        if known[place]:
            energy, window = measure(cutter, sample, place), windows[place]
            if energy > work.faint * (energy + cutter.floor):
                signal = np.uintp(n_waiting)
                cut(cutter, sample, place, energy, work.patches[signal])
                work.places[signal], work.norms[signal] = place, np.sqrt(energy)
                n_waiting += 1
            for channel, level in enumerate(cutter.levels):
                row = by_window[np.uintp(n_atoms + 2 * channel + (level < 0))]
                if len(shares):
                    shares[place, -1] += abs(level) * dot(window, row, 0, len(window))
                else:
                    add_scaled(row, abs(level), window, len(window))
            if len(by_patch):
                for channel, level in enumerate(cutter.levels):
                    by_patch[channel, place] = level
                by_patch[-1, place] = np.sqrt(energy)
        if n_waiting == GROUP or place == len(known) - 1:
            _visit_group(work, n_waiting, sums, trace, index)
            n_waiting = 0


@kernel
def _visit(grams: np.ndarray, mixed: np.ndarray, job: Job, sums: Sums, trace: _Trace) -> None:
    """Fill `sums`; or, if `trace` has shares, read them as slopes and fill `trace`.

    For each dictionary, `grams` has DDᵀ and `mixed` has DW.
    """
    (n_dictionaries, n_atoms, n_features), real = job.atoms.shape, grams.dtype
    patches = aligned_rows(GROUP, trace.by_patches.shape[1] + LANES, real)
    patches.fill(0)
    for own in range(n_dictionaries):
        group = new_group(grams[own])
        filters = aligned_rows(n_features, group.correlations.shape[1], real)
        filters.fill(0)
        thresholds, longest = np.zeros(filters.shape[1], real), 1.0
        for atom in range(n_atoms):
            thresholds[atom], square = -job.kappa / 2, 0.0
            for feature in range(n_features):
                filters[feature, atom] = mixed[own, atom, feature]
                square += filters[feature, atom] ** 2
            longest = max(longest, square)
        work = _Work(
            cutter=new_cutter(job.samples, job.patching, job.floors[own]),
            group=group,
            filters=filters,
            thresholds=thresholds,
            faint=(job.kappa / 2) ** 2 / longest,
            tolerance=job.tolerance,
            windows=job.windows,
            n_sharing=len(job.samples) // len(job.windows),
            cells=job.cells,
            patches=patches,
            places=np.zeros(GROUP, np.uint32),
            norms=np.zeros(GROUP, real),
            changes=np.zeros(LANES, real),
        )
        for index in range(own, len(job.samples), n_dictionaries):
            _visit_sample(work, job, sums, trace, index)


def sum_codes(job: Job, detailed: bool) -> Sums:
    """Code every known patch, and keep the sums."""
    return _sum(job, N_STATISTICS * detailed, (len(job.patching.runs) + 1) * detailed)


def find_peaks(job: Job, n_cells: int) -> Sums:
    """In place of codes, keep each atom's largest thresholded correlation in each of the cells."""
    return _sum(job, n_cells, 0)


def _sum(job: Job, rows_by_atom: int, rows_by_patch: int) -> Sums:
    (n, n_patches), k, real = job.known.shape, job.atoms.shape[1], job.samples.dtype
    sums = Sums(
        np.zeros((n, k + 2 * len(job.patching.runs), job.windows.shape[2]), real),
        np.zeros((n, rows_by_atom, round_up(k, LANES)), real),
        np.zeros((n, rows_by_patch, n_patches), real),
    )
    _run(job, sums, sums.by_atom, np.zeros((n, 0, 0), real))
    return Sums(sums.by_window, np.ascontiguousarray(sums.by_atom[..., :k]), sums.by_patch)


def trace_back(job: Job, sums: Sums, slopes: Sums, by_atom: bool) -> tuple[np.ndarray, np.ndarray]:
    """For one dictionary and L = ⟨slopes, sums⟩: ∂L/∂D, and each patch's share of L.

    The shares are (n, n_patches, 1), or `by_atom` (n, n_patches, k + 1), with the means' last.
    ∂L/∂D = Σ β(x − Dα)ᵀ − α(Dβ)ᵀ, as in task-driven dictionary learning (Mairal, Bach and Ponce,
    2012). Coding the patches again costs less than keeping them.
    """
    [atoms], slopes = job.atoms, slopes._replace(by_patch=sums.by_patch[:, :0].copy())
    shares = np.zeros((*job.known.shape, by_atom * len(atoms) + 1), job.samples.dtype)
    trace = _run(job, slopes, sums.by_atom.copy(), shares)
    by_patches = whiten(trace.by_patches[:, : atoms.shape[1]], job.whitening)
    return by_patches - (trace.by_codes + trace.by_codes.T) @ atoms, shares


def _run(job: Job, sums: Sums, peaks: np.ndarray, shares: np.ndarray) -> _Trace:
    """Only contiguous arrays may be given, since any other layout would be compiled anew."""
    real, (_, k, n_features) = job.samples.dtype, job.atoms.shape
    by_patches, by_codes = np.zeros((k, round_up(n_features, LANES)), real), np.zeros((k, k), real)
    trace, mixed = _Trace(peaks, shares, by_patches, by_codes), whiten(job.atoms, job.whitening)
    _visit(job.atoms @ job.atoms.mT, mixed, job._replace(whitening=NO_WHITENING), sums, trace)
    return trace
