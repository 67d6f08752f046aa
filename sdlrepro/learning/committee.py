"""Several classes: which models are trained, and how their scores make one decision."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from sdlrepro.learning.model import Model, Penalties, reconstructive_scores, supervised_scores
from sdlrepro.settings import Multiclass
from sdlrepro.voting import Ballot

BLOCK_ROWS = 1024


class Decision(NamedTuple):
    """Three views (n_samples, n_classes) of one decision, which rank the classes alike."""

    scores: np.ndarray
    probabilities: np.ndarray
    ballot: Ballot


def relabellings(multiclass: Multiclass, n_classes: int) -> np.ndarray:
    """For each model, what it calls each class, (n_models, n_classes); −1 if it never sees it."""
    if multiclass == "softmax" or n_classes == 2:
        return np.arange(n_classes)[None]
    if multiclass == "ovr":
        return np.eye(n_classes, dtype=int)
    names = np.full((n_classes * (n_classes - 1) // 2, n_classes), -1)
    for row, pair in zip(names, combinations(range(n_classes), 2), strict=True):
        row[list(pair)] = 0, 1
    return names


@dataclass(frozen=True)
class Committee:
    """The models of one classifier, in the order of `relabellings`."""

    models: list[Model]
    multiclass: Multiclass
    n_classes: int
    kappa: float
    lambda0s: np.ndarray | None  # (n_models,); None for REC, which scores its lasso codes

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
            return Decision(scores, np.exp(scores), _single_vote(scores))
        margins = np.hstack([np.diff(self.model_scores(i, X)) for i in range(len(self.models))])
        if self.is_pairwise:
            return count_votes(margins, self.n_classes)
        # Given that exactly one of the models is right to say yes, the odds are the posterior.
        return Decision(margins, softmax(margins, axis=1), _single_vote(margins))

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = np.split(X, range(BLOCK_ROWS, len(X), BLOCK_ROWS))
        return np.concatenate([self.decide(block).scores.argmax(axis=1) for block in blocks])


def _single_vote(scores: np.ndarray) -> Ballot:
    return Ballot(scores == scores.max(axis=1, keepdims=True), scores)


def count_votes(margins: np.ndarray, n_classes: int) -> Decision:
    """The decision from the margins (n_samples, n_pairs) of each pair's second class.

    A score's whole part counts the votes. Its fraction breaks ties: it is half the probability
    that pairwise coupling gives, pᵢ ∝ 1/Σⱼ exp(−marginᵢⱼ). The probabilities are those too, handed
    out in the order of the scores.
    """
    first, second = np.triu_indices(n_classes, k=1)
    leads = np.zeros((len(margins), n_classes, n_classes))
    leads[:, second, first], leads[:, first, second] = margins, -margins
    wins = (leads > 0).sum(axis=2) + np.triu(leads == 0, k=1).sum(axis=2)
    coupled = softmax(-logsumexp(-leads, axis=2), axis=1)
    scores = wins + coupled / 2
    probabilities = np.empty_like(coupled)
    ranking = np.argsort(-scores, axis=1, kind="stable")
    np.put_along_axis(probabilities, ranking, -np.sort(-coupled, axis=1), axis=1)
    return Decision(scores, probabilities, Ballot(wins, coupled))
