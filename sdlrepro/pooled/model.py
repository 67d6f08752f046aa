"""A trained shift-invariant model."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from sdlrepro.pooled.features import Extractor, Pooled, take
from sdlrepro.pooled.heads import Head
from sdlrepro.pooled.masking import Trust

_PIECE = 32  # samples whose expansions exist at a time


class PooledModel(NamedTuple):
    """Its methods take one block."""

    extractor: Extractor
    heads: list[Head]  # their weights are float64, so that no score depends on the block
    intercepts: np.ndarray  # (n_outputs,)
    trust: Trust

    def scores(self, pooled: Pooled) -> np.ndarray:
        """(n, n_outputs), for samples that are whole."""
        pieces = (take(pooled, own) for own in gen_batches(len(pooled[self.heads[0].pool]), _PIECE))
        sums = [sum((head.scores(own) for head in self.heads), self.intercepts) for own in pieces]
        return np.vstack(sums)

    def logits(self, inputs: np.ndarray, pooled: Pooled | None = None) -> np.ndarray:
        """(n, n_classes): their softmax gives the probabilities."""
        scores, factors = (
            self.scores(pooled or self.extractor.features(inputs)),
            self.trust.of(inputs),
        )
        return factors * scores + (1 - factors) * self.trust.prior
