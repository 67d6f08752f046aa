"""What a solver is given, and what it changes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdlrepro.learning.model import Model, Penalties


class Samples(NamedTuple):
    X: np.ndarray  # (n_samples, n_features) preprocessed signals
    y: np.ndarray  # (n_samples,) classes, numbered from 0
    weights: np.ndarray  # (n_samples,) of their terms in Eq. (8)

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.X[rows], self.y[rows], self.weights[rows])


def unweighted(X: np.ndarray, y: np.ndarray) -> Samples:
    return Samples(X, y, np.ones(len(y)))


class Task(NamedTuple):
    """A classification problem."""

    train: Samples
    n_classes: int
    held_out: Samples | None = None  # the γ rule is fitted on these, or else on `train`
    groups: np.ndarray | None = None  # (n_samples,) of `train`; a hold-out cuts none of them


@dataclass
class State:
    """What a solver works with as it goes. The γ rule may replace the penalties between steps."""

    model: Model
    penalties: Penalties
    learning_rate: float
