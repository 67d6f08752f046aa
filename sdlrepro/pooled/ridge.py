"""Weighted ridge regression, with its exact leave-one-out scores."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.pooled.targets import Penalty, Targets


class Ridge:
    """Minimises Σ weight·‖target − θᵀz − b‖² + penalty·‖θ‖² over the rows z of a design (n, m)."""

    def __init__(self, design: np.ndarray, targets: Targets) -> None:
        self._targets, self._roots = targets, np.sqrt(targets.weights)[:, None]
        self._centre = targets.weights @ design / targets.weights.sum()
        weighted = (design - self._centre) * self._roots
        self._sums, self._axes = linalg.eigh(weighted.T @ weighted, driver="evd", overwrite_a=True)
        self._turned = np.hstack([weighted @ self._axes, self._roots])  # the last is for b
        self._squares = self._turned**2
        self._products = self._turned.T @ (targets.values * self._roots)
        self._together = list(_groups_by_size(targets.groups))

    def solve(self, penalty: Penalty) -> tuple[np.ndarray, np.ndarray]:
        """θ (m, n_outputs) and b (n_outputs,)."""
        solution = np.transpose([self._inverse(own) for own in np.ravel(penalty)]) * self._products
        slopes = self._axes @ solution[:-1]
        return slopes, solution[-1] - self._centre @ slopes

    def held_out(self, penalty: float) -> np.ndarray:
        """Scores (n, n_outputs) with each group left out in turn, or NaN where it may not be."""
        scores = self._targets.values - self._residuals(penalty) / self._roots
        return np.where(self._targets.folds[:, None] >= 0, scores, np.nan)

    def held_out_copies(self, penalty: float, design: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """The scores of changed copies of the rows `owners`, each without its owner's group."""
        turned = np.c_[(design - self._centre) @ self._axes, np.ones(len(design))]
        turned, groups = turned * self._inverse(penalty), self._targets.groups
        influences = (turned @ self._turned.T) * (groups[owners, None] == groups)
        return turned @ self._products - influences @ self._residuals(penalty)

    def _inverse(self, penalty: float) -> np.ndarray:
        return 1 / np.append(self._sums + penalty, self._targets.weights.sum())

    def _residuals(self, penalty: float) -> np.ndarray:
        """With the hat matrix H, leaving out group g turns its residuals e into (I − H_gg)⁻¹e."""
        stop_if_abandoned()
        inverse, turned = self._inverse(penalty), self._turned
        fitted = self._targets.values * self._roots - turned @ (inverse[:, None] * self._products)
        residuals = fitted / np.maximum(1 - self._squares @ inverse, 1e-12)[:, None]
        for rows in self._together:
            residuals[rows] = _without_groups(turned[rows], inverse, fitted[rows])
        return residuals


def _without_groups(rows: np.ndarray, inverse: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I − H)⁻¹e for each group, where H = rows·diag(inverse)·rowsᵀ, by the smaller system."""
    size, rank = rows.shape[1:]
    if size <= rank:
        return np.linalg.solve(np.eye(size) - (rows * inverse) @ rows.mT, residuals)
    small = np.diag(1 / inverse) - rows.mT @ rows
    return residuals + rows @ np.linalg.solve(small, rows.mT @ residuals)


def _groups_by_size(groups: np.ndarray) -> Iterator[np.ndarray]:
    """For each size above 1, the members (n_groups, size) of all groups of that size."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes[sizes > 1]):
        yield order[starts[sizes == size, None] + np.arange(size)]
