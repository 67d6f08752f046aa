"""Several classes: which models are trained, and how their scores make one decision."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from sdlrepro.learning.model import Model, Penalties, reconstructive_scores, supervised_scores
from sdlrepro.learning.settings import Multiclass
from sdlrepro.learning.voting import Ballot, in_order_of, single_vote

BLOCK_ROWS = 1024
_BLOCK_VALUES = 2**21  # the softmax form keeps a code and the pulls for each sample and class


class Decision(NamedTuple):
    """Three views (n_samples, n_classes) of one decision, which rank the classes alike."""

    scores: np.ndarray
    probabilities: np.ndarray
    ballot: Ballot

    def doubted(self, trust: float) -> "Decision":
        """Mix the probabilities with even odds, as far as the trust is below 1."""
        evenly = (1 - trust) / self.scores.shape[1]
        return self._replace(probabilities=trust * self.probabilities + evenly)


def relabellings(multiclass: Multiclass, n_classes: int) -> Iterator[np.ndarray]:
    """For each model, what it calls each class, (n_classes,); −1 if it never sees it."""
    classes = np.arange(n_classes)
    if multiclass == "softmax" or n_classes == 2:
        yield classes
    elif multiclass == "ovr":
        yield from ((classes == one).astype(int) for one in classes)
    else:
        for first, second in combinations(classes, 2):
            yield (classes == first) + 2 * (classes == second) - 1


@dataclass(frozen=True)
class Committee:
    """The models of one classifier, in the order of `relabellings`."""

    models: list[Model]
    multiclass: Multiclass
    n_classes: int
    kappa: float
    lambda0s: np.ndarray | None  # (n_models,); None if the lasso codes are scored, as by REC

    @property
    def is_pairwise(self) -> bool:
        return self.multiclass == "ovo" and self.n_classes > 2

    def model_scores(self, index: int, X: np.ndarray) -> np.ndarray:
        """One model's log-probabilities of its classes, up to a constant for each sample."""
        if self.lambda0s is None:
            return reconstructive_scores(self.models[index], X, self.kappa)
        penalties = Penalties(self.kappa, float(self.lambda0s[index]), 0.0)
        return supervised_scores(self.models[index], X, penalties)

    def decide(self, X: np.ndarray) -> Decision:
        if len(self.models) == 1:
            scores = self.model_scores(0, X)
            scores -= logsumexp(scores, axis=1, keepdims=True)
            return Decision(scores, np.exp(scores), single_vote(scores))
        margins = (np.diff(self.model_scores(i, X))[:, 0] for i in range(len(self.models)))
        if self.is_pairwise:
            return count_votes(margins, len(X), self.n_classes)
        # Given that exactly one of the models is right to say yes, the odds are the posterior.
        scores = np.column_stack(list(margins))
        return Decision(scores, softmax(scores, axis=1), single_vote(scores))

    def blocks(self, n_samples: int) -> list[slice]:
        """Runs of samples that one `decide` can take within bounded memory."""
        n_heads, k = self.models[0].weights.shape[:2]
        size = min(max(_BLOCK_VALUES // (n_heads * (k + n_heads)), 1), BLOCK_ROWS)
        return [slice(first, first + size) for first in range(0, n_samples, size)]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of highest score (n_samples,), for less work than `decide`."""
        winners = self._unbeaten(X) if self.is_pairwise else np.full(len(X), -1)
        unsettled = np.flatnonzero(winners < 0)
        for rows in self.blocks(len(unsettled)):
            winners[unsettled[rows]] = self.decide(X[unsettled[rows]]).scores.argmax(axis=1)
        return winners

    def _unbeaten(self, X: np.ndarray) -> np.ndarray:
        """The class that wins all its duels, or −1. Most duels need not be fought to find it."""
        pairs = list(combinations(range(self.n_classes), 2))

        def second_wins(index: int, rows: np.ndarray) -> np.ndarray:
            wins = np.empty(len(rows), dtype=bool)
            for block in self.blocks(len(rows)):
                wins[block] = np.diff(self.model_scores(index, X[rows[block]]))[:, 0] > 0
            return wins

        # A leader meets each later class until it loses. The last must then beat the earlier ones.
        leaders, ousted = np.zeros(len(X), dtype=int), np.zeros(len(X), dtype=int)
        for index, (first, second) in enumerate(pairs):
            rows = np.flatnonzero(leaders == first)
            rows = rows[second_wins(index, rows)]
            leaders[rows], ousted[rows] = second, first
        for index, (first, second) in enumerate(pairs):
            rows = np.flatnonzero((leaders == second) & (ousted != first))
            leaders[rows[~second_wins(index, rows)]] = -1
        return leaders


def count_votes(margins: Iterable[np.ndarray], n_samples: int, n_classes: int) -> Decision:
    """The decision from the margins (n_samples,) of each pair's second class, pair after pair.

    A score's whole part counts the votes. Its fraction breaks ties: it is half the probability
    that pairwise coupling gives, pᵢ ∝ 1/Σⱼ exp(−marginᵢⱼ). The probabilities are those too, handed
    out in the order of the scores.
    """
    wins, log_sums = np.zeros((n_classes, n_samples), int), np.zeros((n_classes, n_samples))
    for (first, second), margin in zip(combinations(range(n_classes), 2), margins, strict=True):
        wins[first] += margin <= 0
        wins[second] += margin > 0
        log_sums[first] = np.logaddexp(log_sums[first], margin)
        log_sums[second] = np.logaddexp(log_sums[second], -margin)
    coupled = softmax(-log_sums.T, axis=1)
    scores = wins.T + coupled / 2
    return Decision(scores, in_order_of(scores, coupled), Ballot(wins.T, coupled))
