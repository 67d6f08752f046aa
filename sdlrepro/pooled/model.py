"""A trained shift-invariant model."""

from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.features import Extractor
from sdlrepro.pooled.head import Head

_FRAGMENT = 1 / 4  # of the usual length; the features of less are too noisy to be sure of


class PooledModel(NamedTuple):
    """Its methods take the inputs (n, height, width, channels) of one block."""

    extractor: Extractor
    head: Head  # steadied
    sharpness: float

    @property
    def usual_features(self) -> np.ndarray:
        knots = self.head.knots
        straight = self.head.centre[: self.extractor.n_features - knots.shape[1]]
        return np.r_[straight, knots[len(knots) // 2]]

    def features(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_features). Where a gap leaves one unknown, it has its usual value."""
        features = self.extractor.features(self.extractor.prepare(inputs))
        np.copyto(features, self.usual_features, where=np.isnan(features))
        return features

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_classes): their softmax gives the probabilities."""
        features = self.extractor.features(self.extractor.prepare(inputs))
        return self.gains(inputs)[:, None] * self.head.scores(features)

    def gains(self, inputs: np.ndarray) -> np.ndarray:
        """(n,): what turns each sample's scores into logits."""
        length = inputs.shape[2] / self.extractor.shape.width
        return np.full(len(inputs), self.sharpness * min(length / _FRAGMENT, 1) ** 2)
