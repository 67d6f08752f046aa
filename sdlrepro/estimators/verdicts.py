"""A model's outputs, together with how far they can be believed."""

import warnings
from typing import Any, NamedTuple

import numpy as np

FAR = "unlike all the training samples, so the prediction is a guess"


class Verdicts(NamedTuple):
    outputs: np.ndarray  # probabilities (n, n_classes), or numbers and their gap errors (n, 2·t)
    novelty: np.ndarray  # (n,) NaN if the model cannot tell
    is_far: np.ndarray  # (n,) whether a sample is well beyond all held-out ones

    @classmethod
    def of_outputs(cls, outputs: np.ndarray) -> "Verdicts":
        return cls(outputs, np.full(len(outputs), np.nan), np.zeros(len(outputs), bool))

    def warned(self) -> np.ndarray:
        """The outputs, after a warning about any samples that are far."""
        if len(rows := np.flatnonzero(self.is_far)):
            others = f" and {len(rows) - 1:,} more are" if len(rows) > 1 else " is"
            warnings.warn(f"X[{rows[0]}]{others} {FAR}. See `novelty`.", stacklevel=3)
        return self.outputs


class NoveltyJudge:
    """For a model that has `verdicts` and `has_novelty_`."""

    def novelty(self: Any, X: Any, **keys: Any) -> np.ndarray:
        """For each sample, the share of held-out training samples that were less strange.

        So 5% of ordinary samples are over 0.95. If `fit` had `groups`, that holds for a new group.
        """
        novelty = self.verdicts(X, **keys).novelty
        if not self.has_novelty_:
            raise ValueError(
                "This model cannot tell what is novel. A shift-invariant model can, but one from "
                "an earlier release must be trained again."
            )
        return novelty
