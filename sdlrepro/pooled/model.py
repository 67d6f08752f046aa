"""A trained shift-invariant model."""

from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.features import Extractor
from sdlrepro.pooled.head import Head


class PooledModel(NamedTuple):
    """Its methods take inputs (n, height, width, channels)."""

    extractor: Extractor
    head: Head  # in float64, so that a sample's scores do not depend on the block that it is in
    sharpness: float

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_classes): their softmax gives the probabilities."""
        return self.sharpness * self.head.scores(self.extractor.code(inputs).features)

    def evidence(self, inputs: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
        """(n, height, width): how fast a class's logit grows as the codes at each place do.

        The logit is taken relative to the mean of all. With no classes, each sample's best is used.
        """
        coded, n_classes = self.extractor.code(inputs), len(self.head.bias)
        if classes is None:
            classes = self.head.scores(coded.features).argmax(axis=1)
        by_scores = self.sharpness * ((classes[:, None] == np.arange(n_classes)) - 1 / n_classes)
        traced = self.extractor.trace_back(coded, self.head.trace_back(coded.features, by_scores))
        pairs = zip(self.extractor.coders, traced, strict=True)
        return np.sum([coder.scale.spread(shares) for coder, (_, shares) in pairs], axis=0)
