"""The exact coder: a feature-sign active-set method for Eq. (1) and Eq. (5).

With G = DᵀD, q = Dᵀx, slopes a and pulls s, a code is optimal when the residual correlation
r = q + aᵀs/(2λ₀) − Gα equals (κ/2)·sign(α) on the support and is at most κ/2 in size off it.
The method adds the atom that is furthest from this, moves towards the minimiser on the support,
and drops an atom whose coefficient would change sign on the way.
"""

import numpy as np

from sdlrepro.coding.compiler import inlined
from sdlrepro.coding.gaps import fill_gram_row
from sdlrepro.coding.pull import logistic_change, softmax_change
from sdlrepro.coding.simd import (
    BY_MAGNITUDE,
    BY_VALUE,
    LANES,
    any_negative,
    load,
    multiply,
    multiply_add,
    peak,
    splat,
    store,
    track_peaks,
    zero,
)
from sdlrepro.coding.support import Support, add_atom, add_scaled, add_solution, dot, drop_atom
from sdlrepro.coding.workspace import Signal

_TOLERANCE = 1e-10  # on r, relative to the largest term in it,
_OF_THRESHOLD = 1e-3  # and relative to κ/2, if that is tiny,
_ROUNDING = 1e-14  # as far as float64 allows
_SAFE_PIVOT = 1e-3  # the least for an atom that is added without need
_MAX_STALLS = 30
_LONG_MOVE = 1e3  # of a score; beyond it, cancellation leaves the pull inexact


@inlined
def _follow_pull(signal: Signal, support: Support, size: int, label: int) -> bool:
    """Move the target to where the label's pull and the scores agree; say if that was exact."""
    n_heads, change, width = len(signal.pulls), signal.newton[0], support.width
    for i in range(n_heads):
        slope = support.slopes[i]
        signal.scores[i] = signal.offsets[i] + dot(slope, support.target, width, size)
        for j in range(n_heads):
            signal.gains[i, j] = signal.leverage * dot(slope, support.drifts[j], width, size)
    exact = True
    if n_heads == 1:
        gain = max(signal.gains[0, 0], 0.0)
        change[0] = logistic_change(signal.scores[0], gain, signal.pulls[0], label)
    else:
        exact = softmax_change(signal.scores, signal.gains, signal.pulls, label, signal.newton)
    for i in range(n_heads):
        signal.pulls[i] += change[i]
        add_scaled(support.target, signal.leverage * change[i], support.drifts[i], width + size)
        exact &= abs(signal.gains[i, i] * change[i]) < _LONG_MOVE
    return exact


@inlined
def _advance(support: Support, size: int) -> int:
    """Move towards the target until a coefficient reaches zero; return its slot, or −1."""
    point, target, width = support.point, support.target, support.width
    crosses = False
    for start in range(0, size, LANES):
        crosses |= any_negative(multiply(load(target, width + start), load(support.signs, start)))
    if not crosses:
        for start in range(0, size, LANES):
            store(point, start, load(target, width + start))
        return -1
    blocking, reach = 0, 2.0
    for i in range(size):
        goal = target[np.uintp(width + i)]
        if goal * support.signs[i] < 0.0:
            fraction = point[i] / (point[i] - goal) if point[i] * goal < 0 else 0.0
            if fraction < reach:
                blocking, reach = i, fraction
    for start in range(0, size, LANES):
        kept = multiply(splat(1.0 - reach), load(point, start))
        store(point, start, multiply_add(splat(reach), load(target, width + start), kept))
    return blocking


@inlined
def _peak(row: np.ndarray, width: int, positive: bool) -> int:
    """Where a row is largest: in value if `positive`, or else in magnitude."""
    peaks = zero(row)
    for start in range(0, width, LANES):
        peaks = track_peaks(peaks, load(row, start), start, BY_VALUE if positive else BY_MAGNITUDE)
    return peak(peaks)[0]


@inlined
def largest(row: np.ndarray, length: int) -> float:
    """The largest magnitude in a padded row."""
    return abs(row[np.uintp(_peak(row, length, False))])


@inlined
def _recompute_residual(signal: Signal, support: Support, size: int, n_heads: int) -> None:
    """Compute r at the point from scratch, without the rounding that the steps have gathered."""
    for start in range(0, support.width, LANES):
        r = load(signal.correlation, start)
        for head in range(n_heads):
            force = splat(signal.leverage * signal.pulls[head])
            r = multiply_add(force, load(signal.slopes[head], start), r)
        for i in range(size):
            effect = signal.effects[np.uintp(support.atoms[i])]
            r = multiply_add(splat(support.point[i]), load(effect, start), r)
        store(support.target, start, r)


@inlined
def _is_violated(signal: Signal, support: Support, atom: int, limit: float) -> bool:
    r = support.target[np.uintp(atom)]
    return (r if signal.positive else abs(r)) > limit and not support.is_active[np.uintp(atom)]


@inlined
def _activate(
    signal: Signal, support: Support, size: int, atom: int, sign: float, least_pivot: float
) -> bool:
    if len(signal.gaps.mask):
        fill_gram_row(signal.effects[np.uintp(atom)], signal.gaps, atom, support.width, -1.0)
        signal.work[0] += signal.gaps.size[0] * support.width
    pressure = np.copysign(signal.threshold, sign)
    return add_atom(support, size, signal.effects, atom, pressure, signal.slopes, least_pivot)


@inlined
def begin(signal: Signal, support: Support) -> None:
    """Start from the empty code, whose residual correlation is q."""
    for start in range(0, support.width, LANES):
        store(support.target, start, load(signal.correlation, start))
    for head in range(len(signal.pulls)):
        signal.pulls[head] = 0.0
        for start in range(0, support.width, LANES):
            store(support.drifts[head], start, load(signal.slopes[head], start))


@inlined
def start_from(signal: Signal, support: Support, code: np.ndarray) -> int:
    """Activate the atoms of a code, except those nearly spanned by others; return how many."""
    size = 0
    for atom, value in enumerate(code):
        is_allowed = value > 0.0 or (value < 0.0 and not signal.positive)
        if is_allowed and _activate(signal, support, size, atom, value, _SAFE_PIVOT):
            support.point[size] = value
            size += 1
    return size


@inlined
def is_out_of_work(work: np.ndarray) -> bool:
    return work[0] > work[1]


@inlined
def minimise(
    signal: Signal, support: Support, size: int, label: int, scale: float, max_steps: int
) -> tuple[int, bool]:
    """Solve for one label, or the lasso if it is negative. Return the size, and if it converged.

    `scale` is the size of the largest term in r.
    """
    n_heads, tolerance = len(signal.pulls), _TOLERANCE * (scale + signal.threshold)
    tolerance = min(tolerance, max(_OF_THRESHOLD * signal.threshold, _ROUNDING * scale))
    residual, excess, limit = support.target, support.excess, signal.threshold + tolerance
    stalls = 0
    for _ in range(max_steps):
        signal.work[0] += (size + n_heads + LANES) * (support.width + n_heads**2)
        if is_out_of_work(signal.work):
            break
        exact = label < 0 or _follow_pull(signal, support, size, label)
        blocking = _advance(support, size)
        if blocking >= 0:
            drop_atom(support, size, blocking, n_heads)
            size -= 1
            continue

        atom = _peak(residual, support.width, signal.positive)
        if not _is_violated(signal, support, atom, limit):
            if label < 0 < n_heads:  # only a start for the labels
                return size, True
            _recompute_residual(signal, support, size, n_heads)
            atom = _peak(residual, support.width, signal.positive)
        if _is_violated(signal, support, atom, limit):
            size += _activate(signal, support, size, atom, residual[np.uintp(atom)], 0.0)
            continue

        rounding = 0.0
        for i in range(size):
            excess[i] = residual[np.uintp(support.atoms[i])] - support.signs[i] * signal.threshold
            rounding = max(rounding, abs(excess[i]))
        if exact and rounding <= tolerance:
            return size, True
        stalls += not exact
        if stalls > _MAX_STALLS:
            break
        # An ill-conditioned support: take a step of iterative refinement.
        add_solution(support.target, support, size, excess)
    return size, False


@inlined
def finish(support: Support, size: int) -> None:
    """Make room for the next signal."""
    for i in range(size):
        support.is_active[np.uintp(support.atoms[i])] = False
