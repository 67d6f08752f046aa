"""Coders for the three sparsity costs in ‖x − Dα‖² + κ·Σ S(αⱼ)."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import orthogonal_mp_gram

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.solvers import lasso_codes, warn_unconverged

_MAX_ITERATIONS = 5000
_TOLERANCE = 1e-5  # on the gradient, relative to its size at α = 0


class Prior(NamedTuple):
    encode: Callable[[np.ndarray, np.ndarray, float], np.ndarray]  # (X, atoms, κ) -> codes
    cost: Callable[[np.ndarray], np.ndarray]  # S, entry by entry


def cauchy_codes(X: np.ndarray, atoms: np.ndarray, kappa: float) -> np.ndarray:
    """A stationary point for S = log(1 + α²), by accelerated gradient descent from zero.

    The problem is not convex. Each signal restarts and stops on its own, so its code does not
    depend on the other rows of X.
    """
    gram, correlations = atoms @ atoms.T, X @ atoms.T
    step = 1 / (np.linalg.eigvalsh(gram)[-1] + kappa)  # for half the gradient
    limits = _TOLERANCE * np.abs(correlations).max(axis=1)
    result = np.zeros_like(correlations)
    rows = np.arange(len(X))
    codes, ahead, age = result.copy(), result.copy(), np.zeros((len(X), 1))
    for _ in range(_MAX_ITERATIONS):
        stop_if_abandoned()
        gradient = ahead @ gram - correlations + kappa * ahead / (1 + ahead**2)
        change = ahead - step * gradient - codes
        age = np.where(np.vecdot(gradient, change)[:, None] > 0, 0, age + 1)
        codes += change
        ahead = codes + age / (age + 3) * change
        going = np.abs(gradient).max(axis=1) > limits
        if not going.all():
            result[rows] = codes
            if not going.any():
                return result
            rows, codes, ahead, age, correlations, limits = (
                array[going] for array in (rows, codes, ahead, age, correlations, limits)
            )
    warn_unconverged(f"The log-penalty coder reached its limit of {_MAX_ITERATIONS} iterations.")
    result[rows] = codes
    return result


def greedy_codes(X: np.ndarray, atoms: np.ndarray, kappa: float) -> np.ndarray:
    """For S = [α ≠ 0]: the point of least energy on the path of orthogonal matching pursuit."""
    norms = np.linalg.norm(atoms, axis=1)
    norms[norms == 0] = 1
    units = atoms / norms[:, None]  # scikit-learn's pursuit assumes unit atoms
    gram, codes = units @ units.T, np.zeros((len(X), len(atoms)))
    for code, correlation, energy in zip(codes, X @ units.T, np.vecdot(X, X), strict=True):
        stop_if_abandoned()
        # More atoms than this would cost more than the empty code.
        longest = int(min(energy / kappa, *atoms.shape))
        if longest == 0:
            continue
        with warnings.catch_warnings():
            # A path that ends early has explained the signal.
            warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
            size = np.sqrt(energy)  # and its thresholds assume a signal of about unit norm
            path = orthogonal_mp_gram(
                gram, correlation / size, n_nonzero_coefs=longest, return_path=True
            )
        path = np.column_stack([code, size * path.reshape(len(atoms), -1)])
        code[:] = path[:, np.argmin(kappa * (path != 0).sum(axis=0) - correlation @ path)] / norms
    return codes


PRIORS = {
    "l1": Prior(lasso_codes, np.abs),
    "log": Prior(cauchy_codes, lambda codes: np.log1p(codes**2)),
    "l0": Prior(greedy_codes, lambda codes: codes != 0),
}
