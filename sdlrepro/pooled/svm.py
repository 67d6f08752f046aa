"""One-vs-all SVMs with the squared hinge loss and the kernel zᵀz′ + (uᵀu′)².

scikit-learn's solvers would need the products uᵢuⱼ spelled out, or the kernel matrix: gigabytes
either way for 60,000 samples. Dual coordinate ascent (Hsieh et al., 2008) needs only z and u.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.solvers import warn_unconverged

_TOLERANCE = 0.02  # on the margins, whose goal is 1
_SAFE_MARGIN = 1.15  # a sample beyond it is set aside until the next check of all
_MAX_CHECKS = 20
_MAX_SWEEPS = 100
_FEW_SAMPLES = 2500  # up to here, a factor of the kernel matrix is the shorter form


class Design(NamedTuple):
    linear: np.ndarray  # (n_samples, m) z, float32
    squared: np.ndarray  # (n_samples, r) u, float32

    def shortened(self) -> "Design":
        """A design with the same kernel, and so the same dual solutions, that is quicker to use."""
        if len(self.linear) > _FEW_SAMPLES:
            return self
        z, u = (part.astype(np.float64) for part in self)
        factor = linalg.cholesky(z @ z.T + (u @ u.T) ** 2 + 1e-8 * np.eye(len(z)), lower=True)
        return Design(np.ascontiguousarray(factor, np.float32), np.empty((len(z), 0), np.float32))


class Weights(NamedTuple):
    linear: np.ndarray  # (n_classes, m) w
    squared: np.ndarray  # (n_classes, r, r) A, symmetric

    def scores(self, design: Design) -> np.ndarray:
        """wᵀz + uᵀAu, (n_samples, n_classes)."""
        z, u = design
        return z @ self.linear.T + np.column_stack([np.vecdot(u @ A, u) for A in self.squared])


def signs_of(y: np.ndarray, n_classes: int) -> np.ndarray:
    """(n_samples, n_classes): +1 for a sample's own class, and −1 for the others."""
    return np.where(y[:, None] == np.arange(n_classes), np.int8(1), np.int8(-1))


def weights_of(design: Design, duals: np.ndarray) -> Weights:
    """The primal solution, from signed dual coefficients (n_samples, n_classes)."""
    z, u = design
    squared = [(u[a != 0].T * a[a != 0]) @ u[a != 0] for a in duals.T]
    return Weights(duals.T @ z, np.array(squared))


def solve_duals(
    design: Design,
    y: np.ndarray,
    ridges: np.ndarray,
    rows: np.ndarray,
    duals: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Minimise Σ max(0, 1 ∓ score)²/ridge + ‖θ‖² over some rows, and return all rows' scores.

    Each sample has its own ridge, which is smaller the more it weighs.
    `duals` (n_samples, n_classes), float32, holds the start, and then the solution.
    """
    signs = signs_of(y, duals.shape[1])
    curvatures = np.vecdot(design.linear, design.linear) + np.sum(design.squared**2, axis=1) ** 2
    weights, n_sweeps = weights_of(design, duals), 2
    scores = weights.scores(design)
    for _ in range(_MAX_CHECKS):
        open_ = (duals != 0) | (signs * scores < _SAFE_MARGIN)
        for _ in range(n_sweeps):
            stop_if_abandoned()
            order = rng.permutation(rows[open_[rows].any(axis=1)])
            if (
                _sweep(*design, signs, curvatures, ridges, order, open_, duals, *weights)
                < _TOLERANCE
            ):
                break
        scores, n_sweeps = weights.scores(design), _MAX_SWEEPS
        gaps = np.maximum(1 - signs * scores, 0) - ridges[:, None] * np.abs(duals)
        if np.abs(gaps[rows]).max() < 2 * _TOLERANCE:
            break
    else:
        warn_unconverged("The classifier on the pooled codes reached its iteration limit.")
    return scores


@kernel
def _sweep(
    linear: np.ndarray,
    squared: np.ndarray,
    signs: np.ndarray,
    curvatures: np.ndarray,
    ridges: np.ndarray,
    order: np.ndarray,
    open_: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    matrices: np.ndarray,
) -> float:
    """Make each open dual coefficient exact in turn. Return the largest gap met on the way."""
    rank, worst = squared.shape[1], 0.0
    products = np.empty(rank * rank, np.float32)
    for sample in order:
        z, u, ridge = linear[sample], squared[sample], ridges[sample]
        for i in range(rank):
            row = products[i * rank :]
            for j in range(rank):
                row[j] = u[i] * u[j]
        for label in range(len(weights)):
            if not open_[sample, label]:
                continue
            w, matrix, score = weights[label], matrices[label].reshape(-1), np.float32(0)
            for j in range(len(z)):
                score += w[j] * z[j]
            for j in range(len(products)):
                score += matrix[j] * products[j]
            sign, curvature = signs[sample, label], curvatures[sample] + ridge
            old = abs(duals[sample, label])
            new = max(old + (1 - sign * score - ridge * old) / curvature, 0.0)
            open_[sample, label] = new > 0 or sign * score < _SAFE_MARGIN
            if new != old:
                worst = max(worst, abs(new - old) * curvature)
                duals[sample, label], change = sign * new, np.float32(sign * (new - old))
                for j in range(len(z)):
                    w[j] += change * z[j]
                for j in range(len(products)):
                    matrix[j] += change * products[j]
    return worst
