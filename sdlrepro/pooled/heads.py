"""Heads turn features into scores. Each is linear in some expansion of one pool's features.

`ridge_head`, `svm_head` and `best_place` fit them, and `calibration` weighs them.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from sdlrepro.pooled.features import Features, Pool, Pooled
from sdlrepro.pooled.scaling import Moments, scaled
from sdlrepro.pooled.strangeness import Sketch, sketch
from sdlrepro.pooled.targets import Targets


class Expansion(Protocol):
    """A named tuple of arrays."""

    def expand(self, features: np.ndarray) -> np.ndarray:
        """(n, m). A sample's values do not depend on the batch that it is in."""

    def trace_back(self, features: np.ndarray, by_expanded: np.ndarray) -> np.ndarray:
        """From ∂L/∂expanded to ∂L/∂features."""


class Centred(NamedTuple):
    """The features less their centre. What a gap hides is taken to be usual."""

    centre: np.ndarray

    def expand(self, features: np.ndarray) -> np.ndarray:
        return scaled(features, self.centre, np.ones(len(self.centre)), np.float64)

    def trace_back(self, features: np.ndarray, by_expanded: np.ndarray) -> np.ndarray:
        return by_expanded


class Ramps(NamedTuple):
    """A piecewise-linear basis: a feature can have any effect, but no value has a large one."""

    knots: np.ndarray  # (n_ramps + 1, n_features) a ramp rises from 0 at one to 1 at the next
    centre: np.ndarray  # (n_ramps·n_features,)

    def expand(self, features: np.ndarray) -> np.ndarray:
        return Centred(self.centre).expand(ramps(features, self.knots))

    def trace_back(self, features: np.ndarray, by_expanded: np.ndarray) -> np.ndarray:
        return np.zeros(features.shape)  # no atom has a part in these features


class Head(NamedTuple):
    pool: Pool
    expansion: Expansion
    weights: np.ndarray  # (n_outputs, m)

    def times(self, factors: np.ndarray) -> "Head":
        """Its scores times one factor, or one for each output."""
        return self._replace(weights=np.reshape(factors, (-1, 1)) * self.weights.astype(float))

    def scores(self, pooled: Pooled) -> np.ndarray:
        return self.expansion.expand(pooled[self.pool]) @ self.weights.T

    def trace_back(self, pooled: Pooled, by_scores: np.ndarray) -> np.ndarray:
        """From ∂L/∂scores to ∂L/∂features."""
        return self.expansion.trace_back(pooled[self.pool], by_scores @ self.weights)


class Summary(NamedTuple):
    """Of one pool's features in training."""

    moments: Moments
    means: np.ndarray  # (n_outputs, m) of each class, or of the samples in which a number is high
    sketch: Sketch

    @classmethod
    def of(cls, features: np.ndarray, targets: Targets, rows: np.ndarray) -> "Summary":
        """From the features of these training samples."""
        values, moments = targets.values[rows].T, Moments.of(features)
        members = (values >= values.max(axis=1, keepdims=True).clip(max=0)).astype(np.float32)
        members /= members.sum(axis=1, keepdims=True)
        if np.isnan(means := members @ features).any():
            means = members @ np.where(np.isnan(features), moments.means, features)
        return cls(moments, means, sketch(features, moments, rows))


class Fitted(NamedTuple):
    """The scores are the sum of the heads' and the intercepts."""

    heads: list[Head]
    intercepts: np.ndarray
    summaries: dict[Pool, Summary]


class Candidate(NamedTuple):
    """Heads whose settings have been validated, and which are yet to be weighed against others."""

    pools: tuple[Pool, ...]
    scores: np.ndarray  # (n, n_outputs) from fits without the sample's group, or NaN
    fit: Callable[[Features | None], Fitted]  # it is given features only if the atoms have moved
    masked_scores: np.ndarray = np.zeros(0)  # likewise, for the copies in a `masking.Masked`


def ramps(features: np.ndarray, knots: np.ndarray) -> np.ndarray:
    knots = knots.astype(features.dtype)
    risen = features[:, None] - knots[:-1]
    risen /= np.diff(knots, axis=0)
    return risen.clip(0, 1, out=risen).reshape(len(features), -1)
