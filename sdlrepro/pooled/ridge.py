"""Weighted ridge regression on ±1 labels, with its exact leave-one-out scores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.pooled.calibration import Labels
from sdlrepro.pooled.svm import signs_of

_RIDGES = np.logspace(1.5, -3, 10)  # for rows whose mean square is about 1
_UNVALIDATED_RIDGE = 0.1


class Tuned(NamedTuple):
    ridge: float
    loss: float  # the mean squared hinge loss of the scores
    scores: np.ndarray  # (n, n_classes) each by the solution that leaves out the sample's group


class Ridge:
    """Minimises Σ weight·‖signs − θᵀz − b‖² + ridge·‖θ‖² over the rows z of a design (n, m)."""

    def __init__(self, design: np.ndarray, labels: Labels) -> None:
        self._labels, self._signs = labels, signs_of(labels.y, labels.n_classes)
        shares, self._roots = (
            labels.weights / labels.weights.sum(),
            np.sqrt(labels.weights)[:, None],
        )
        self._centre, self._mean = shares @ design, shares @ self._signs
        self._design = (design - self._centre) * self._roots
        self._targets = (self._signs - self._mean) * self._roots

    def solve(self, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """θ (m, n_classes) and b (n_classes,)."""
        products = self._design.T @ self._design + ridge * np.eye(len(self._centre))
        slopes = linalg.cho_solve(linalg.cho_factor(products), self._design.T @ self._targets)
        return slopes, self._mean - self._centre @ slopes

    def tune(self, is_held: np.ndarray) -> Tuned:
        """The ridge whose scores have the least loss on the samples that may be held out."""
        if not is_held.any():
            return Tuned(_UNVALIDATED_RIDGE, 1.0, np.zeros(self._signs.shape))

        def judge(ridge: float, scores: np.ndarray) -> Tuned:
            losses = np.mean(np.maximum(1 - self._signs * scores, 0) ** 2, axis=1)
            return Tuned(ridge, np.average(losses, weights=self._labels.weights * is_held), scores)

        return min(map(judge, _RIDGES, self.held_out(_RIDGES)), key=lambda tuned: tuned.loss)

    def held_out(self, ridges: np.ndarray) -> Iterator[np.ndarray]:
        """For each ridge, scores (n, n_classes) with each group left out in turn.

        With the hat matrix H, leaving out group g turns its residuals e into (I − H_gg)⁻¹e.
        """
        sums, axes = linalg.eigh(self._design.T @ self._design, driver="evd", overwrite_a=True)
        turned = np.hstack([self._design @ axes, self._roots])  # the last column is the intercept's
        inverses = [np.r_[1 / (sums + ridge), 1 / self._labels.weights.sum()] for ridge in ridges]
        leverages, products = np.array(inverses) @ (turned**2).T, turned.T @ self._targets
        together = list(_groups_by_size(self._labels.groups))
        for inverse, own in zip(inverses, leverages, strict=True):
            stop_if_abandoned()
            fitted = self._targets - turned @ (inverse[:, None] * products)
            residuals = fitted / np.maximum(1 - own, 1e-12)[:, None]
            for rows in together:
                residuals[rows] = _without_groups(turned[rows], inverse, fitted[rows])
            yield self._signs - residuals / self._roots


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
