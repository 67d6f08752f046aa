"""Table 1's final sets: training one, and scoring their vote."""

import logging
from dataclasses import asdict, replace

import numpy as np

from sdlrepro.benchmark.records import Label, Score
from sdlrepro.benchmark.scoring import score
from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.estimators.workflow_model import WorkflowModel, vote
from sdlrepro.learning.settings import Settings

log = logging.getLogger(__name__)


def fit_set(X: np.ndarray, y: np.ndarray, settings: Settings, seed: int) -> SDLClassifier:
    """Train one set of models on all the samples."""
    log.info("training on %d samples with %s", len(X), settings)
    model = SDLClassifier(**asdict(settings), random_state=seed, verbose=1)
    return model.fit(X, y).set_params(verbose=0)


def score_sets(label: Label, model: WorkflowModel, data: Dataset) -> Score:
    """The vote on the test set, and each set alone."""
    voices, n_train = model._voices(data.test), len(data.y_train)
    alone = [
        score(label, n_train, vote([voice])[0], data.y_test, one.get_params())
        for voice, one in zip(voices, model.estimators_, strict=True)
    ]
    winners, probabilities = vote(voices)
    together = score(label, n_train, winners, data.y_test, {})
    certainty = probabilities[together.wrong].max(axis=1).tolist()
    return replace(together, sets=alone, certainty=certainty, n_copies=data.n_copies)
