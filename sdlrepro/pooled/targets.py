"""What the heads are to predict, and which samples may be held out."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from sdlrepro.data.splits import shuffled_folds, stratified_order

Penalty = float | np.ndarray  # one for all outputs, or one for each

_PENALTIES = np.logspace(1.5, -3, 10)  # for rows whose mean square is about 1
_UNVALIDATED_PENALTY = 0.1


class Targets(NamedTuple):
    """Of classes. `regression.Numbers` has the same fields."""

    values: np.ndarray  # (n, n_outputs) +1 for a sample's own class, and −1 for the others
    weights: np.ndarray  # (n,) above 0, and about 1 on average
    groups: np.ndarray  # (n,) no validation parts the samples of a group
    strata: np.ndarray  # (n,) the classes, from 0
    folds: np.ndarray  # (n,) the one that holds each sample out, or −1 if its class needs it
    is_fair: bool  # whether held-out samples tell how new ones will fare

    @property
    def contrasts(self) -> np.ndarray:
        """For each output, the sum of scores that stands for it, (n_outputs, n_outputs)."""
        return relative_to_mean(self.values.shape[1])

    def take(self, rows: np.ndarray) -> Self:
        values, weights, groups, strata, folds = (part[rows] for part in self[:-1])
        return type(self)(values, weights, groups, strata, folds, self.is_fair)

    def loss(self, scores: np.ndarray) -> float:
        """The mean squared hinge loss of the samples that have held-out scores (n, n_outputs)."""
        losses = np.mean(np.maximum(1 - self.values * scores, 0) ** 2, axis=1)
        is_held = ~np.isnan(losses)
        return np.average(losses[is_held], weights=self.weights[is_held]) if is_held.any() else 1

    def tune(self, held_out: Callable[[float], np.ndarray]) -> tuple[Penalty, np.ndarray]:
        """A ridge's best penalty, and its held-out scores."""
        if self.folds.max() < 0:
            return _UNVALIDATED_PENALTY, held_out(_UNVALIDATED_PENALTY)
        return min(((own, held_out(own)) for own in _PENALTIES), key=lambda x: self.loss(x[1]))

    def evened(self) -> Self:
        """Without class weights, where the intercepts can take those.

        In a ridge's loss they would make validation pick too large a penalty.
        """
        means = (np.bincount(self.strata, self.weights) / np.bincount(self.strata))[self.strata]
        return self._replace(weights=self.weights / np.where(self.folds >= 0, means, 1))

    def by_turns(self, seed: int) -> np.ndarray:
        """A shuffle in which the strata take turns, so that the rare ones are in every start."""
        order, turns = stratified_order(self.strata, seed), np.empty(len(self.strata), dtype=int)
        for stratum, count in enumerate(np.bincount(self.strata)):
            turns[self.strata[order] == stratum] = np.arange(count)
        return order[np.argsort(turns, kind="stable")]


class Labels(NamedTuple):
    y: np.ndarray  # (n,) classes from 0, or −1
    weights: np.ndarray
    groups: np.ndarray
    n_classes: int

    def take(self, rows: np.ndarray) -> "Labels":
        return Labels(self.y[rows], self.weights[rows], self.groups[rows], self.n_classes)

    def targets(self, seed: int) -> Targets:
        """If no two classes can spare a group, single samples are held out, to choose by."""
        y, weights, given, n_classes = self
        for groups in (given, np.arange(len(y))):
            folds = shuffled_folds(y, 5 if len(y) <= 2500 else 3, groups, seed)
            if can_validate := len(np.unique(y[folds >= 0])) > 1:
                break
        signs = np.where(y[:, None] == np.arange(n_classes), np.int8(1), np.int8(-1))
        folds = folds if can_validate else np.full(len(y), -1)
        return Targets(signs, weights, groups, y, folds, can_validate and groups is given)


def relative_to_mean(n_classes: int) -> np.ndarray:
    """Contrasts for classes: a logit counts only by its distance from the mean of all."""
    return np.eye(n_classes) - 1 / n_classes
