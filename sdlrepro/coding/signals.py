"""The kernel that runs the exact coder over many signals, and over each label for each.

A signal's lasso is solved first. Every label then continues from the support that the one before
it left.
"""

import numpy as np

from sdlrepro.coding.active_set import begin, finish, is_out_of_work, largest, minimise, start_from
from sdlrepro.coding.compiler import inlined, kernel
from sdlrepro.coding.gaps import Masking, allocate_gaps, turn_to
from sdlrepro.coding.support import Support, dot
from sdlrepro.coding.workspace import Signal, allocate


@inlined
def _classification_cost(signal: Signal, label: int) -> float:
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
def _cost(signal: Signal, support: Support, size: int, label: int) -> float:
    """S*/λ₀ − ‖x‖². Optimality gives αᵀGα without another product with G."""
    cost = 0.0
    for i in range(size):
        pressure = signal.threshold * support.signs[i] - signal.correlation[support.atoms[i]]
        cost += pressure * support.point[i]
    if label < 0:
        return cost
    for head in range(len(signal.pulls)):
        lift = dot(support.slopes[head], support.point, 0, size)
        signal.scores[head] = signal.offsets[head] + lift
        cost += signal.leverage * signal.pulls[head] * lift
    return cost + 2.0 * signal.leverage * _classification_cost(signal, label)


@inlined
def _copy_in(padded: np.ndarray, row: np.ndarray) -> float:
    """Copy a row into its padded buffer, and return its largest magnitude."""
    for j in range(len(row)):
        padded[j] = row[j]
    return largest(padded, len(row))


@inlined
def _code_each(
    signal: Signal,
    support: Support,
    correlations: np.ndarray,
    slopes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    init: np.ndarray,
    max_steps: int,
    first: int,
    results: tuple[np.ndarray, ...],
) -> int:
    codes, costs, pulls, unsolved = results
    n_heads, steepest = len(signal.pulls), 0.0
    for sample in range(first, len(correlations)):
        if sample == first or len(slopes) > 1:
            steepest = 0.0
            for head in range(n_heads):
                slope = slopes[sample % len(slopes), head]
                steepest = max(steepest, _copy_in(signal.slopes[head], slope))
        for head in range(n_heads):
            signal.offsets[head] = offsets[sample % len(offsets), head]
        scale = _copy_in(signal.correlation, correlations[sample]) + signal.leverage * steepest

        turn_to(signal.gaps, sample)
        begin(signal, support)
        size = start_from(signal, support, init[sample]) if len(init) else 0
        backwards, n_labels = False, labels.shape[1]
        for turn in range(-1, n_labels):  # turn −1 is the lasso
            if turn == 0:
                # The label that the lasso code favours lies next to it, so it goes first.
                lift = dot(support.slopes[0], support.point, 0, size)
                backwards = n_heads == 1 and lift + signal.offsets[0] > 0
            column = n_labels - 1 - turn if backwards else max(turn, 0)
            label = labels[sample % len(labels), column] if turn >= 0 else -1
            size, solved = minimise(signal, support, size, label, scale, max_steps)
            if is_out_of_work(signal.work):
                return sample
            if turn >= 0 or n_heads == 0:
                unsolved[sample] |= not solved
                costs[sample, column] = _cost(signal, support, size, label)
                code = codes[sample, column]
                code[:] = 0.0
                for i in range(size):
                    code[np.uintp(support.atoms[i])] = support.point[i]
                for head in range(n_heads):
                    pulls[sample, column, head] = signal.pulls[head]
        finish(support, size)
    return len(correlations)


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
    positive: bool,
    masking: Masking,
    max_steps: int,
    results: tuple[np.ndarray, ...],
    first: int,
    work: np.ndarray,
) -> int:
    """Fill `results`: the arrays of `solvers.Codes`, and a zeroed flag for unsolved signals.

    Begin at signal `first`, and return the first that `work` did not suffice for. See `Signal`.
    """
    if is_out_of_work(work):
        return first
    gaps = allocate_gaps(masking)
    signal, support = allocate(gram, kappa, lambda0, slopes.shape[1], positive, gaps, work)
    return _code_each(
        signal, support, correlations, slopes, offsets, labels, init, max_steps, first, results
    )


@kernel
def compress(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, columns and row starts of a CSR matrix. SciPy takes longer than the coder."""
    values, atoms = np.empty(codes.size + 1), np.empty(codes.size + 1, dtype=np.int32)
    starts, count = np.zeros(len(codes) + 1, dtype=np.int32), np.uintp(0)
    for sample in range(len(codes)):
        for atom in range(codes.shape[1]):
            values[count], atoms[count] = codes[sample, atom], atom
            count += np.uintp(codes[sample, atom] != 0)
        starts[sample + 1] = count
    return values[:count].copy(), atoms[:count].copy(), starts
