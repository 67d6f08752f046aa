"""Weighted ridge regression, with the exact scores of each group when it is left out.

Both forms first make their problem diagonal, after which each penalty is cheap. That takes much
less time if `only` one penalty is needed.
"""

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.pooled.targets import Penalty, Targets

_CONSTANT = 1e4  # is added to a kernel of about 1, so that the intercept is as good as free


class Ridge:
    """Minimises Σ weight·‖target − θᵀz − b‖² + penalty·‖θ‖² over the rows z of a design (n, m)."""

    def __init__(self, design: np.ndarray, targets: Targets, only: Penalty | None = None) -> None:
        self._targets, self._roots = targets, np.sqrt(targets.weights)[:, None]
        self._turned = self._turn(design, only)
        self._squares = self._turned**2
        self._products = self._turned.T @ (targets.values * self._roots)
        order = np.argsort(targets.groups, kind="stable")
        _, starts, sizes = np.unique(targets.groups[order], return_index=True, return_counts=True)
        # For each size above 1, the members (n_groups, size) of all groups of that size.
        self._together = [
            order[starts[sizes == size, None] + np.arange(size)] for size in set(sizes[sizes > 1])
        ]

    def solve(self, penalty: Penalty) -> tuple[np.ndarray, np.ndarray]:
        """θ (m, n_outputs) and b (n_outputs,)."""
        solution = self._solution(penalty)
        slopes = self._axes @ solution[:-1]
        return slopes, solution[-1] - self._centre @ slopes

    def held_out(self, penalty: float) -> np.ndarray:
        """Scores (n, n_outputs) with each group left out in turn, or NaN where it may not be."""
        scores = self._targets.values - self._residuals(penalty) / self._roots
        return np.where(self._targets.folds[:, None] >= 0, scores, np.nan)

    def held_out_copies(self, penalty: float, design: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """The scores of changed copies of the rows `owners`, each without its owner's group."""
        turned, groups = self._turn_others(design) * self._inverse(penalty), self._targets.groups
        near = np.flatnonzero(np.isin(groups, groups[owners]))
        influences = (turned @ self._turned[near].T) * (groups[owners, None] == groups[near])
        return turned @ self._products - influences @ self._residuals(penalty)[near]

    def _turn(self, design: np.ndarray, only: Penalty | None) -> np.ndarray:
        weights = self._targets.weights
        self._centre = weights @ design / weights.sum()
        weighted = (design - self._centre) * self._roots
        self._sums, self._axes = _diagonalised(weighted.T @ weighted, only)
        return np.hstack([weighted @ self._axes, self._roots])  # the last is for b

    def _turn_others(self, design: np.ndarray) -> np.ndarray:
        return np.c_[(design - self._centre) @ self._axes, np.ones(len(design))]

    def _inverse(self, penalty: float) -> np.ndarray:
        return 1 / np.append(self._sums + penalty, self._targets.weights.sum())

    def _solution(self, penalty: Penalty) -> np.ndarray:
        return np.transpose([self._inverse(own) for own in np.ravel(penalty)]) * self._products

    def _residuals(self, penalty: float) -> np.ndarray:
        """With the hat matrix H, leaving out group g turns its residuals e into (I − H_gg)⁻¹e."""
        stop_if_abandoned()
        inverse, turned = self._inverse(penalty), self._turned
        fitted = self._targets.values * self._roots - turned @ (inverse[:, None] * self._products)
        residuals = fitted / np.maximum(1 - self._squares @ inverse, 1e-12)[:, None]
        for rows in self._together:
            residuals[rows] = _without_groups(turned[rows], inverse, fitted[rows])
        return residuals


class KernelRidge(Ridge):
    """The same from the kernel (n, n) of the rows. In place of θ, it has their coefficients."""

    def solve(self, penalty: Penalty) -> tuple[np.ndarray, np.ndarray]:
        duals = self._roots * (self._turned @ self._solution(penalty))
        return duals, _CONSTANT * duals.sum(axis=0)

    def _turn(self, design: np.ndarray, only: Penalty | None) -> np.ndarray:
        self._sums, axes = _diagonalised((design + _CONSTANT) * self._roots * self._roots.T, only)
        return axes

    def _turn_others(self, design: np.ndarray) -> np.ndarray:
        return ((design + _CONSTANT) * self._roots.T) @ self._turned

    def _inverse(self, penalty: float) -> np.ndarray:
        return 1 / (self._sums + penalty)

    def _residuals(self, penalty: float) -> np.ndarray:
        """With A = (K + penalty·I)⁻¹ and the coefficients α, they are A_gg⁻¹α_g."""
        stop_if_abandoned()
        inverse, turned = self._inverse(penalty), self._turned
        duals = turned @ (inverse[:, None] * self._products)
        residuals = duals / (self._squares @ inverse)[:, None]
        for rows in self._together:
            own = turned[rows]
            residuals[rows] = np.linalg.solve((own * inverse) @ own.mT, duals[rows])
        return residuals


def _diagonalised(gram: np.ndarray, only: Penalty | None) -> tuple[np.ndarray, np.ndarray]:
    """s and V, with (gram + penalty·I)⁻¹ = V·diag(1/(s + penalty))·Vᵀ. It spoils `gram`."""
    if not isinstance(only, float):
        return np.linalg.eigh(gram)  # SciPy's holds the GIL
    gram.flat[:: len(gram) + 1] += only
    factor = linalg.cholesky(gram.T, overwrite_a=True)
    return np.full(len(gram), 1 - only), linalg.lapack.dtrtri(factor, overwrite_c=True)[0]


def _without_groups(rows: np.ndarray, inverse: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I − H)⁻¹e for each group, where H = rows·diag(inverse)·rowsᵀ, by the smaller system."""
    size, rank = rows.shape[1:]
    if size <= rank:
        return np.linalg.solve(np.eye(size) - (rows * inverse) @ rows.mT, residuals)
    small = np.diag(1 / inverse) - rows.mT @ rows
    return residuals + rows @ np.linalg.solve(small, rows.mT @ residuals)
