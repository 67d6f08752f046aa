"""Training the shift-invariant model when some samples have the label −1."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from sdlrepro.pooled.training import Trained, Trainer


class Weigh(Protocol):
    def __call__(self, weights: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The samples' weights times those of their classes."""


def train(trainer: Trainer, weigh: Weigh) -> Trained:
    """The trainer's weights are the samples' own, without those of the classes."""
    rows = np.flatnonzero(trainer.labels.y >= 0)
    labels = trainer.labels.take(rows)
    labels = labels._replace(weights=weigh(labels.weights, labels.y))
    labelled = replace(trainer, inputs=trainer.inputs[rows], labels=labels)
    extractor, fitter = labelled.validate(trainer.learn_dictionaries())
    return labelled.finish(extractor, fitter, fitter.calibration)
