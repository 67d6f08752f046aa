"""Orthogonal matching pursuit: `Pursuit`, which checks no input, and its kernel.

The atoms that are taken are made orthogonal, one by one. Each such direction is kept only as its
row of products with all atoms. The next atom's parts along the directions can be read off these
rows, so a step takes one pass over them. The coefficients are solved for once, at the end.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.active_set import is_out_of_work
from sdlrepro.coding.blocks import NOT_FINITE
from sdlrepro.coding.compiler import inlined, kernel
from sdlrepro.coding.gaps import (
    NO_GAPS,
    Gaps,
    Masking,
    allocate_gaps,
    fill_gram_row,
    padded,
    turn_to,
)
from sdlrepro.coding.simd import (
    FIRST_TAG,
    LANES,
    Vector,
    load,
    multiply,
    multiply_add,
    peak,
    splat,
    store,
    track_first_peaks,
    zero,
)
from sdlrepro.coding.solvers import doubles, run_to_end
from sdlrepro.coding.workspace import aligned_rows

_LEAST_PIVOT = 1e-14  # of an atom's squared norm; below it, the atom lies in the others' span
_NOISE = {8: 1e-13, 4: 1e-6}  # of a signal's largest product with an atom, by its bytes
_LEAST_SEEN = 1e-12  # of an atom's squared norm; less of it on the observed features is rounding


class Pursuit:
    """A dictionary (k, n_features), made ready for many calls. Threads may share it.

    Each step takes the atom that, at unit norm, has the largest product with the residual. With
    `kappa`, the code is the point of that path where ‖x − Dα‖² + κ‖α‖₀ is least. The products with
    the signals, and the codes, are in the atoms' precision.
    """

    def __init__(
        self, atoms: np.ndarray, n_nonzero_coefs: int | None = None, kappa: float = 0.0
    ) -> None:
        self._atoms, self._exact = atoms, np.asarray(atoms, np.float64)
        self._longest = int(min(n_nonzero_coefs or len(atoms), *atoms.shape))
        self._kappa = float(kappa)
        self._lengths = np.vecdot(self._exact, self._exact)
        self._scales = self._inverse_norms(self._lengths[None])

    def _inverse_norms(self, lengths: np.ndarray) -> np.ndarray:
        return 1 / np.sqrt(np.where(lengths > _LEAST_SEEN * self._lengths, lengths, np.inf))

    @cached_property
    def _gram(self) -> np.ndarray:
        return padded(self._exact @ self._exact.T)

    @cached_property
    def _columns(self) -> np.ndarray:
        return padded(self._exact.T)

    def code(
        self,
        X: np.ndarray,
        max_error: float | np.ndarray | None = None,
        mask: np.ndarray | None = None,
    ) -> sparse.csr_array:
        """The codes (n_samples, k) of a block of signals, which are 0 where `mask` is false."""
        stop_if_abandoned()
        atoms, needs_error = self._atoms, max_error is not None or self._kappa > 0
        with np.errstate(over="ignore", invalid="ignore"):
            X = X.astype(atoms.dtype, copy=False)
            # BLAS is quicker with the few long rows on the left, by more than the copy costs.
            products = (atoms @ X.T).T if X.shape[1] > 4 * len(atoms) else X @ atoms.T
            energies = np.vecdot(X, X, dtype=np.float64) if needs_error else np.zeros(len(X))
        scales, masking = self._scales, NO_GAPS
        if mask is not None:
            scales = self._inverse_norms(mask @ np.square(self._exact).T)
            masking = (np.array(mask, order="C"), self._columns, self._gram)
        values = np.empty(len(X) * self._longest)
        taken, starts = np.empty(len(values), np.int32), np.zeros(len(X) + 1, np.int32)
        bounds = np.full(len(X), -np.inf if max_error is None else max_error, np.float64)
        limits = (self._longest, bounds, self._kappa, _NOISE[X.itemsize])
        arguments = (self._gram, doubles(products), energies, scales, masking, *limits)
        run_to_end(_pursue_signals, (*arguments, (values, taken, starts)), len(X), len(atoms))
        if starts[-1] < 0 or not np.isfinite(energies).all():
            raise ValueError(NOT_FINITE)
        found = (values[: starts[-1]].astype(X.dtype), taken[: starts[-1]].copy(), starts)
        return sparse.csr_array(found, (len(X), len(atoms)))


class _Path(NamedTuple):
    """Work space for one signal. Slot i holds the atom of step i."""

    width: int  # k, rounded up to whole vectors
    residual: np.ndarray  # (width,) the residual's product with each atom
    scales: np.ndarray  # (width,) 1/‖dⱼ‖, or 0 for an atom that cannot be taken
    basis: np.ndarray  # (slots, width) each direction's products with the atoms
    atoms: np.ndarray  # (slots,)
    parts: np.ndarray  # (slots,) the signal's product with each direction
    shrinks: np.ndarray  # (slots,) 1 / each direction's squared norm
    weights: np.ndarray  # (slots,) of the basis rows in the next direction


@inlined
def _keep(path: _Path, slot: int, start: int, row: Vector, step: float, peaks: Vector) -> Vector:
    """Store a part of the new direction, take it out of the residual, and look for the next."""
    store(path.basis[slot], start, row)
    residual = multiply_add(splat(step), row, load(path.residual, start))
    store(path.residual, start, residual)
    return track_first_peaks(peaks, multiply(residual, load(path.scales, start)), start)


@inlined
def _add_direction(path: _Path, slot: int, own: np.ndarray, step: float) -> Vector:
    """Take the earlier directions out of an atom's row of G. Four sums keep the CPU busy."""
    peaks, done = zero(own), 0
    while done + 4 * LANES <= path.width:
        a, b = load(own, done), load(own, done + LANES)
        c, d = load(own, done + 2 * LANES), load(own, done + 3 * LANES)
        for i in range(np.uintp(slot)):
            weight, row = splat(path.weights[i]), path.basis[i]
            a = multiply_add(weight, load(row, done), a)
            b = multiply_add(weight, load(row, done + LANES), b)
            c = multiply_add(weight, load(row, done + 2 * LANES), c)
            d = multiply_add(weight, load(row, done + 3 * LANES), d)
        peaks = _keep(path, slot, done, a, step, peaks)
        peaks = _keep(path, slot, done + LANES, b, step, peaks)
        peaks = _keep(path, slot, done + 2 * LANES, c, step, peaks)
        peaks = _keep(path, slot, done + 3 * LANES, d, step, peaks)
        done += 4 * LANES
    for start in range(done, path.width, LANES):
        a = load(own, start)
        for i in range(np.uintp(slot)):
            a = multiply_add(splat(path.weights[i]), load(path.basis[i], start), a)
        peaks = _keep(path, slot, start, a, step, peaks)
    return peaks


@inlined
def _follow(
    path: _Path,
    gram: np.ndarray,
    gaps: Gaps,
    error: float,
    max_error: float,
    kappa: float,
    noise: float,
    work: np.ndarray,
) -> int:
    """Take atoms until a limit is met; return how many of them to keep. `error` is ‖x‖²."""
    peaks = zero(path.residual)
    for start in range(0, path.width, LANES):
        scaled = multiply(load(path.residual, start), load(path.scales, start))
        peaks = track_first_peaks(peaks, scaled, start)
    least, longest = noise * peak(peaks)[1], len(path.atoms)
    best_size, best_cost = 0, error
    if error <= max_error or 0 < kappa >= error:
        return 0
    if len(gaps.mask):
        longest = min(longest, gaps.size[0])
    for slot in range(longest):
        work[0] += (slot + gaps.size[0] + LANES) * path.width
        atom = np.uintp(FIRST_TAG - peak(peaks)[0])
        product, scale = path.residual[atom], path.scales[atom]
        if not abs(product * scale) > least or is_out_of_work(work):
            break
        if len(gaps.mask):
            own = path.basis[slot]
            fill_gram_row(own, gaps, atom, path.width, 1.0)
        else:
            own = gram[atom]
        pivot = own[atom]
        for i in range(np.uintp(slot)):
            path.weights[i] = -path.basis[i, atom] * path.shrinks[i]
            pivot += path.weights[i] * path.basis[i, atom]
        if not pivot > _LEAST_PIVOT * own[atom]:
            break
        shrink = 1.0 / pivot
        path.atoms[slot], path.shrinks[slot], path.parts[slot] = atom, shrink, product
        step = product * shrink
        error -= product * step
        cost = error + kappa * (slot + 1)
        if kappa == 0 or cost < best_cost:
            best_size, best_cost = slot + 1, cost
        # With κ, one more atom must be able to pay for itself by leaving no error at all.
        if slot + 1 == longest or error <= max_error or 0 < kappa * (slot + 2) >= best_cost:
            break
        peaks = _add_direction(path, slot, own, -step)
    return best_size


@inlined
def _write_code(path: _Path, size: int, values: np.ndarray, atoms: np.ndarray, first: int) -> None:
    """Solve the triangular system that the basis holds, and list the code in the atoms' order."""
    for slot in range(size - 1, -1, -1):
        atom, rank = path.atoms[np.uintp(slot)], 0
        value = path.parts[np.uintp(slot)] * path.shrinks[np.uintp(slot)]
        for i in range(np.uintp(slot)):
            path.parts[i] -= value * path.basis[i, atom]
        for i in range(np.uintp(size)):
            rank += path.atoms[i] < atom
        values[np.uintp(first + rank)], atoms[np.uintp(first + rank)] = value, atom


@inlined
def _copy(row: np.ndarray, source: np.ndarray) -> bool:
    """Say whether the values are finite."""
    total = 0.0
    for j in range(len(source)):
        row[j] = source[j]
        total += source[j]
    return abs(total) < np.inf


@kernel
def _pursue_signals(
    gram: np.ndarray,
    correlations: np.ndarray,
    energies: np.ndarray,
    scales: np.ndarray,
    masking: Masking,
    longest: int,
    max_errors: np.ndarray,
    kappa: float,
    noise: float,
    results: tuple[np.ndarray, ...],
    first: int,
    work: np.ndarray,
) -> int:
    """Fill `results`, the values, columns and row starts of a CSR matrix.

    Begin at signal `first`, and return the first that `work` did not suffice for. If a correlation
    is not finite, the last start is −1.
    """
    values, atoms, starts = results
    width = -(-correlations.shape[1] // LANES) * LANES
    rows, slots = aligned_rows(longest + 2, width + 8, np.float64), np.empty((3, longest))
    rows[:2] = 0.0
    taken, gaps = np.empty(longest, np.uintp), allocate_gaps(masking)
    path = _Path(width, rows[0], rows[1], rows[2:], taken, slots[0], slots[1], slots[2])
    for sample in range(first, len(correlations)):
        if not _copy(path.residual, correlations[sample]):
            starts[-1] = -1
            break
        if sample == first or len(gaps.mask):
            _copy(path.scales, scales[sample % len(scales)])
        turn_to(gaps, sample)
        size = _follow(path, gram, gaps, energies[sample], max_errors[sample], kappa, noise, work)
        if is_out_of_work(work):
            return sample
        _write_code(path, size, values, atoms, starts[sample])
        starts[sample + 1] = starts[sample] + size
    return len(correlations)
