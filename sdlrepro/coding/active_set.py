"""The exact coder: a feature-sign active-set method for Eq. (1) and Eq. (5).

With G = DᵀD, q = Dᵀx, slopes a and pulls s, a code is optimal when the residual correlation
r = q + aᵀs/(2λ₀) − Gα equals (κ/2)·sign(α) on the support and is at most κ/2 in size off it.
Each signal's lasso is solved first. Every label then continues from the support and the factor
that the one before it left.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import inlined, kernel
from sdlrepro.coding.pull import logistic_change, softmax_change
from sdlrepro.coding.simd import (
    LANES,
    any_opposite,
    load,
    multiply_add,
    peak_index,
    splat,
    store,
    track_peaks,
    zero,
)
from sdlrepro.coding.support import (
    Support,
    add_atom,
    add_scaled,
    attach_slopes,
    clear,
    dot,
    drop_atom,
    solve,
)

_TOLERANCE = 1e-10  # on r, relative to the largest term in it
_SAFE_PIVOT = 1e-3  # the least for an atom that is added without need
_MAX_STALLS = 30
_LONG_MOVE = 1e3  # of a score; beyond it, cancellation leaves the pull inexact


class _Signal(NamedTuple):
    """One signal's problem, padded to whole vectors, and the state of its classifier term."""

    gram: np.ndarray  # (k, width) G
    correlation: np.ndarray  # (width,) q
    slopes: np.ndarray  # (n_heads, width) a
    offsets: np.ndarray  # (n_heads,) c
    threshold: float  # κ/2
    leverage: float  # 1/(2λ₀)
    residual: np.ndarray  # (width,) r
    pulls: np.ndarray  # (n_heads,) s
    scores: np.ndarray  # (n_heads,) f
    gains: np.ndarray  # (n_heads, n_heads) ∂f/∂s
    newton: np.ndarray  # work space of `softmax_change`


@inlined
def _follow_pull(signal: _Signal, support: Support, size: int, label: int) -> bool:
    """Move the target to where the label's pull and the scores agree; say if that was exact."""
    n_heads, change = len(signal.pulls), signal.newton[0]
    for i in range(n_heads):
        slope = support.slopes[i]
        signal.scores[i] = signal.offsets[i] + dot(slope, support.target, size)
        for j in range(n_heads):
            signal.gains[i, j] = signal.leverage * dot(slope, support.drifts[j], size)
    exact = True
    if n_heads == 1:
        gain = max(signal.gains[0, 0], 0.0)
        change[0] = logistic_change(signal.scores[0], gain, signal.pulls[0], label)
    else:
        exact = softmax_change(signal.scores, signal.gains, signal.pulls, label, signal.newton)
    for i in range(n_heads):
        signal.pulls[i] += change[i]
        add_scaled(support.target, signal.leverage * change[i], support.drifts[i], size)
        exact &= abs(signal.gains[i, i] * change[i]) < _LONG_MOVE
    return exact


@inlined
def _advance(support: Support, size: int) -> int:
    """Move towards the target until a coefficient reaches zero; return its slot, or −1."""
    point, target = support.point, support.target
    crosses = False
    for start in range(0, size, LANES):
        crosses |= any_opposite(load(target, start), load(support.signs, start))
    if not crosses:
        for start in range(0, size, LANES):
            store(point, start, load(target, start))
        return -1
    blocking, reach = 0, 2.0
    for i in range(size):
        if target[i] * support.signs[i] < 0.0:
            fraction = point[i] / (point[i] - target[i]) if point[i] * target[i] < 0 else 0.0
            if fraction < reach:
                blocking, reach = i, fraction
    for start in range(0, size, LANES):
        kept = multiply_add(splat(1.0 - reach), load(point, start), zero())
        store(point, start, multiply_add(splat(reach), load(target, start), kept))
    return blocking


@inlined
def _most_correlated(signal: _Signal, support: Support, size: int, n_heads: int) -> int:
    """Compute r at the current point, and return the atom where |r| is largest."""
    peaks = zero()
    for start in range(0, len(signal.residual), LANES):
        r = load(signal.correlation, start)
        for head in range(n_heads):
            force = splat(signal.leverage * signal.pulls[head])
            r = multiply_add(force, load(signal.slopes[head], start), r)
        for i in range(size):
            column = signal.gram[np.uintp(support.atoms[i])]
            r = multiply_add(splat(-support.point[i]), load(column, start), r)
        store(signal.residual, start, r)
        peaks = track_peaks(peaks, r, start)
    return peak_index(peaks)


@inlined
def _activate(
    signal: _Signal, support: Support, size: int, atom: int, n_heads: int, least_pivot: float
) -> bool:
    sign = np.copysign(1.0, signal.residual[atom])
    entry = signal.correlation[atom] - sign * signal.threshold
    for head in range(n_heads):
        entry += signal.leverage * signal.pulls[head] * signal.slopes[head, atom]
    return add_atom(
        support, size, signal.gram, atom, sign, entry, signal.slopes[:n_heads], least_pivot
    )


@inlined
def _start_from(signal: _Signal, support: Support, code: np.ndarray) -> int:
    """Activate the atoms of a code, except those nearly spanned by others; return how many."""
    size, no_slopes = 0, signal.slopes[:0]
    for atom, value in enumerate(code):
        if value != 0.0:
            sign = np.copysign(1.0, value)
            entry = signal.correlation[atom] - sign * signal.threshold
            if add_atom(support, size, signal.gram, atom, sign, entry, no_slopes, _SAFE_PIVOT):
                support.point[size] = value
                size += 1
    return size


@inlined
def _minimise(
    signal: _Signal, support: Support, size: int, label: int, tolerance: float, max_steps: int
) -> tuple[int, bool]:
    """Solve for one label, or the lasso if it is negative. Return the size, and if it converged."""
    n_heads = 0 if label < 0 else len(signal.pulls)
    residual, limit = signal.residual, signal.threshold + tolerance
    stalls = 0
    for _ in range(max_steps):
        exact = n_heads == 0 or _follow_pull(signal, support, size, label)
        blocking = _advance(support, size)
        if blocking >= 0:
            drop_atom(support, size, blocking, n_heads)
            size -= 1
            continue

        atom = _most_correlated(signal, support, size, n_heads)
        if abs(residual[atom]) > limit and not support.is_active[atom]:
            size += _activate(signal, support, size, atom, n_heads, 0.0)
            # A label starts near its optimum, where the few violated atoms are nearly all needed.
            for other in range(len(signal.gram) if n_heads else 0):
                if abs(residual[other]) > limit and not support.is_active[other]:
                    size += _activate(signal, support, size, other, n_heads, _SAFE_PIVOT)
            continue

        rounding = 0.0
        for i in range(size):
            residual[support.atoms[i]] -= support.signs[i] * signal.threshold
            rounding = max(rounding, abs(residual[support.atoms[i]]))
        if exact and rounding <= tolerance:
            return size, True
        stalls += not exact
        if stalls > _MAX_STALLS:
            break
        # An ill-conditioned support: take a step of iterative refinement.
        solve(support, size, residual)
        add_scaled(support.target, 1.0, support.solved, size)
    return size, False


@inlined
def _classification_cost(signal: _Signal, label: int) -> float:
    """C_z(f) of Eq. (5), at the scores in `signal`."""
    scores = signal.scores
    if len(scores) == 1:
        against = (1.0 - 2.0 * label) * scores[0]
        return max(against, 0.0) + np.log(1.0 + np.exp(-abs(against)))
    peak, normaliser = -np.inf, 0.0
    for score in scores:
        peak = max(peak, score)
    for score in scores:
        normaliser += np.exp(score - peak)
    return peak + np.log(normaliser) - scores[label]


@inlined
def _cost(signal: _Signal, support: Support, size: int, label: int) -> float:
    """S*/λ₀ − ‖x‖². Optimality gives αᵀGα without another product with G."""
    cost = 0.0
    for i in range(size):
        pressure = signal.threshold * support.signs[i] - signal.correlation[support.atoms[i]]
        cost += pressure * support.point[i]
    if label < 0:
        return cost
    for head in range(len(signal.pulls)):
        lift = dot(support.slopes[head], support.point, size)
        signal.scores[head] = signal.offsets[head] + lift
        cost += signal.leverage * signal.pulls[head] * lift
    return cost + 2.0 * signal.leverage * _classification_cost(signal, label)


@inlined
def _copy_in(padded: np.ndarray, row: np.ndarray) -> float:
    """Copy a row into its padded buffer, and return its largest magnitude."""
    peaks = zero()
    for j in range(len(row)):
        padded[j] = row[j]
    for start in range(0, len(row), LANES):
        peaks = track_peaks(peaks, load(padded, start), start)
    return abs(padded[peak_index(peaks)])


@inlined
def _code_each(
    signal: _Signal,
    support: Support,
    correlations: np.ndarray,
    slopes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    init: np.ndarray,
    max_steps: int,
    results: tuple[np.ndarray, ...],
) -> None:
    codes, costs, pulls, unsolved = results
    n_heads, steepest = len(signal.pulls), 0.0
    for sample in range(len(correlations)):
        if sample < len(slopes):
            steepest = 0.0
            for head in range(n_heads):
                steepest = max(steepest, _copy_in(signal.slopes[head], slopes[sample, head]))
        for head in range(n_heads):
            signal.offsets[head] = offsets[sample % len(offsets), head]
            signal.pulls[head] = 0.0
        largest = _copy_in(signal.correlation, correlations[sample])
        tolerance = _TOLERANCE * (largest + signal.threshold + signal.leverage * steepest)

        size = _start_from(signal, support, init[sample]) if len(init) else 0
        backwards, n_labels = False, labels.shape[1]
        for turn in range(-1, n_labels):  # turn −1 is the lasso
            if turn == 0:
                attach_slopes(support, size, signal.slopes)
                # The label that the lasso code favours lies next to it, so it goes first.
                lift = dot(support.slopes[0], support.point, size)
                backwards = n_heads == 1 and lift + signal.offsets[0] > 0
            column = n_labels - 1 - turn if backwards else max(turn, 0)
            label = labels[sample % len(labels), column] if turn >= 0 else -1
            size, solved = _minimise(signal, support, size, label, tolerance, max_steps)
            if turn >= 0 or n_heads == 0:
                unsolved[sample] |= not solved
                costs[sample, column] = _cost(signal, support, size, label)
                for i in range(size):
                    codes[sample, column, support.atoms[i]] = support.point[i]
                for head in range(n_heads):
                    pulls[sample, column, head] = signal.pulls[head]
        clear(support, size)


@kernel
def code_signals(
    gram: np.ndarray,
    correlations: np.ndarray,
    kappa: float,
    lambda0: float,
    slopes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    init: np.ndarray,
    max_steps: int,
    results: tuple[np.ndarray, ...],
) -> None:
    """Fill the zeroed `results`: the arrays of `solvers.Codes`, and a flag for unsolved signals."""
    n_atoms, n_heads = len(gram), slopes.shape[1]
    width = -(-n_atoms // LANES) * LANES
    # Rows a power of two apart would compete for the same cache sets.
    stride = width + 8
    padded_gram = np.zeros((n_atoms, stride))
    for atom in range(n_atoms):
        for other in range(n_atoms):
            padded_gram[atom, other] = gram[atom, other]
    rows = np.zeros((8, stride))
    heads = np.zeros((3, n_heads))
    signal = _Signal(
        gram=padded_gram,
        correlation=rows[0],
        slopes=np.zeros((n_heads, stride)),
        offsets=heads[0],
        threshold=kappa / 2.0,
        leverage=0.5 / lambda0,
        residual=rows[1, :width],
        pulls=heads[1],
        scores=heads[2],
        gains=np.zeros((n_heads, n_heads)),
        newton=np.zeros((n_heads + 4, n_heads)),
    )
    support = Support(
        atoms=np.zeros(stride, dtype=np.int64),
        is_active=np.zeros(stride, dtype=np.bool_),
        signs=rows[2],
        point=rows[3],
        target=rows[4],
        slopes=np.zeros((n_heads, stride)),
        drifts=np.zeros((n_heads, stride)),
        factor=np.zeros((n_atoms, stride)),
        given=rows[5],
        halfway=rows[6],
        solved=rows[7],
    )
    _code_each(signal, support, correlations, slopes, offsets, labels, init, max_steps, results)
