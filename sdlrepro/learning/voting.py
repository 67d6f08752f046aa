"""How several classifiers make one decision."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Ballot(NamedTuple):
    """One classifier's say on each sample and class; both are (n_samples, n_classes)."""

    votes: np.ndarray
    margins: np.ndarray  # larger is better; they only break ties


def single_vote(scores: np.ndarray) -> Ballot:
    return Ballot(scores == scores.max(axis=1, keepdims=True), scores)


def elect(ballots: Iterable[Ballot]) -> np.ndarray:
    """The class (n_samples,) with most votes in all; among those, the one of largest margin."""
    votes, margins = np.sum(list(ballots), axis=0)
    return np.where(votes == votes.max(axis=1, keepdims=True), margins, -np.inf).argmax(axis=1)


def in_order_of(scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Hand out each sample's probabilities so that they rank the classes as its scores do."""
    ranking, result = np.argsort(-scores, axis=1, kind="stable"), np.empty_like(probabilities)
    np.put_along_axis(result, ranking, -np.sort(-probabilities, axis=1), axis=1)
    return result
