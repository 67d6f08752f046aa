"""The classifier's pull on a code whose support and signs are fixed.

With scores f (one per head), the pull of label z is s = −∂C_z/∂f: z − σ(f) for two labels, and
e_z − softmax(f) for more. The minimiser is affine in s, so f = f₀ + T(s − s₀), and optimality is
an equation in s alone. Both solvers return the change δ = s − s₀, which stays accurate when a
singular support makes T huge.
"""

import numpy as np

from sdlrepro.coding.compiler import inlined

_MAX_NEWTON_STEPS = 100


@inlined
def logistic_change(score: float, gain: float, pull: float, label: int) -> float:
    """Solve pull + δ = label − σ(score + gain·δ), for a gain ≥ 0 and a label of 0 or 1."""
    sign = 2.0 * label - 1.0
    score, pull = sign * score, sign * pull
    lowest = score - gain * pull
    # In t = score + gain·δ, Newton's method is monotone from the feasible point nearest to 0.
    t = min(max(0.0, lowest), lowest + gain)
    for _ in range(_MAX_NEWTON_STEPS):
        sigmoid = 1.0 / (1.0 + np.exp(min(t, 700.0)))
        curvature = sigmoid * (1.0 - sigmoid)
        damping = 1.0 / (1.0 + gain * curvature)
        change = (sigmoid - pull + curvature * (t - score)) * damping
        step = score + gain * change - t
        t += step
        if abs(step) < 1e-3 and curvature * step * step < 1e-12:
            break
    return sign * change


@inlined
def _softmax_gap(
    scores: np.ndarray, gains: np.ndarray, pulls: np.ndarray, label: int, work: np.ndarray
) -> float:
    """For δ = work[0], write softmax(f) to work[1] and the gap in s to work[2]; return ‖gap‖²."""
    change, shares, gap = work[0], work[1], work[2]
    n_heads = len(scores)
    peak, normaliser, squared_gap = -np.inf, 0.0, 0.0
    for i in range(n_heads):
        shares[i] = scores[i]
        for j in range(n_heads):
            shares[i] += gains[i, j] * change[j]
        peak = max(peak, shares[i])
    for i in range(n_heads):
        shares[i] = np.exp(shares[i] - peak)
        normaliser += shares[i]
    for i in range(n_heads):
        shares[i] /= normaliser
        gap[i] = (i == label) - shares[i] - pulls[i] - change[i]
        squared_gap += gap[i] ** 2
    return squared_gap


@inlined
def _eliminate(matrix: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite vector with matrix⁻¹·vector, by Gaussian elimination with partial pivoting."""
    size = len(vector)
    for i in range(size):
        pivot = i
        for row in range(i + 1, size):
            if abs(matrix[row, i]) > abs(matrix[pivot, i]):
                pivot = row
        vector[i], vector[pivot] = vector[pivot], vector[i]
        for j in range(i, size):
            matrix[i, j], matrix[pivot, j] = matrix[pivot, j], matrix[i, j]
        for row in range(i + 1, size):
            ratio = matrix[row, i] / matrix[i, i]
            vector[row] -= ratio * vector[i]
            for j in range(i, size):
                matrix[row, j] -= ratio * matrix[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            vector[i] -= matrix[i, j] * vector[j]
        vector[i] /= matrix[i, i]


@inlined
def softmax_change(
    scores: np.ndarray, gains: np.ndarray, pulls: np.ndarray, label: int, work: np.ndarray
) -> bool:
    """Solve pulls + δ = e_label − softmax(scores + gains·δ) by damped Newton steps, into work[0].

    `work` has shape (n_heads + 4, n_heads). Return whether the equation holds.
    """
    n_heads = len(scores)
    change, shares, gap, step, jacobian = work[0], work[1], work[2], work[3], work[4:]
    change[:] = 0.0
    squared_gap = _softmax_gap(scores, gains, pulls, label, work)
    for _ in range(10 * _MAX_NEWTON_STEPS):
        if squared_gap < 1e-24:
            return True
        for j in range(n_heads):
            mean = 0.0
            for i in range(n_heads):
                mean += shares[i] * gains[i, j]
            for i in range(n_heads):
                jacobian[i, j] = (i == j) + shares[i] * (gains[i, j] - mean)
            step[j] = gap[j]
        _eliminate(jacobian, step)
        before, length, taken = squared_gap, 1.0, 0.0
        while squared_gap >= (1.0 - 0.25 * taken) * before:
            if length < 1e-15:  # rounding allows no more progress
                return squared_gap < 1e-16
            for i in range(n_heads):
                change[i] += (length - taken) * step[i]
            squared_gap = _softmax_gap(scores, gains, pulls, label, work)
            taken, length = length, length / 2
    return False
