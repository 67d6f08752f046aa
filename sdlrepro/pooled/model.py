"""A trained shift-invariant model."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from sdlrepro.pooled.features import Extractor, Pooled, take
from sdlrepro.pooled.heads import Head
from sdlrepro.pooled.masking import Trust
from sdlrepro.pooled.strangeness import Strangeness

_PIECE = 32  # samples whose expansions exist at a time


class PooledModel(NamedTuple):
    """Its methods take one block."""

    extractor: Extractor
    heads: list[Head]  # their weights are float64, so that no score depends on the block
    intercepts: np.ndarray  # (n_outputs,)
    trust: Trust
    strangeness: Strangeness | None  # the models of earlier releases have none

    def scores(self, pooled: Pooled) -> np.ndarray:
        """(n, n_outputs), for samples that are whole."""
        pieces = (take(pooled, own) for own in gen_batches(len(pooled[self.heads[0].pool]), _PIECE))
        sums = [sum((head.scores(own) for head in self.heads), self.intercepts) for own in pieces]
        return np.vstack(sums)

    def logits(self, inputs: np.ndarray, pooled: Pooled | None = None) -> np.ndarray:
        """(n, n_classes): their softmax gives the probabilities."""
        return self._trusted(inputs, self.scores(pooled or self.extractor.features(inputs)))

    def verdicts(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_outputs + 2): the `logits`, and then `Strangeness.of`, or else NaN and 0."""
        scores = self.scores(pooled := self.extractor.features(inputs))
        novelty = np.tile([np.nan, 0], (len(inputs), 1))
        if self.strangeness:
            novelty = self.strangeness.of(pooled, self.extractor.ranges, scores)
        return np.c_[self._trusted(inputs, scores), novelty]

    def _trusted(self, inputs: np.ndarray, scores: np.ndarray) -> np.ndarray:
        factors = self.trust.of(inputs)
        return factors * scores + (1 - factors) * self.trust.prior
