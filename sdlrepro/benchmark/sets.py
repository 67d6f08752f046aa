"""A dictionary method's final sets, and the way through all its stages to their vote."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from sdlrepro.benchmark.dictionaries import cross_validate, retrain_finalist, tune
from sdlrepro.benchmark.predictions import Answers, Training
from sdlrepro.benchmark.records import GridPoint, Label, Tuning
from sdlrepro.benchmark.runs import Finished
from sdlrepro.benchmark.stages import Stages, ranked
from sdlrepro.data.collection import Collection
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.estimators.storage import load, save
from sdlrepro.estimators.workflow_model import WorkflowModel, vote
from sdlrepro.learning.settings import Settings

log = logging.getLogger(__name__)


class Voters(NamedTuple):
    estimators: list[SDLClassifier]
    training: Training
    schema: Schema
    preprocess: None = None  # each does its own

    def predict(self, X: Collection) -> Answers:
        voices = WorkflowModel(self.estimators, self.schema)._voices(X)
        return Answers(*vote(voices), np.transpose([vote([voice])[0] for voice in voices]))


def train(data: Dataset, stages: Stages, finished: Finished) -> Voters:
    """Go through the stages that no other job has finished."""
    tuned, points, finalists, files = finished
    if not (sets := list(map(load, files))):
        for search in [] if tuned else stages.searches:
            tuned = tune(Label("", ""), data, search, tuned)
        assert tuned
        points = points or [cross_validate(data, tuned, point) for point in stages.grid]
        finalists = finalists or [
            retrain_finalist(data, tuned, points, stages.finalist, place)
            for place in range(stages.n_finalists)
        ]
        for place, seed in enumerate(stages.set_seeds):
            settings = _chosen(stages.finalist.settings, tuned, ranked(points, finalists), place)
            sets.append(fit_set(data.X_train, data.y_train, settings, seed))
    return Voters(sets, Training(data.n_train, sets[0].get_params()), data.schema)


def train_set(
    data: Dataset,
    tuned: Tuning,
    points: Sequence[GridPoint],
    finalists: Sequence[GridPoint],
    settings: Settings,
    place: int,
    seed: int,
    model: str,
) -> None:
    """The last stage as a job of its own, for one place in the ranking."""
    settings = _chosen(settings, tuned, ranked(points, finalists), place)
    save(fit_set(data.X_train, data.y_train, settings, seed), model)


def fit_set(X: np.ndarray, y: np.ndarray, settings: Settings, seed: int) -> SDLClassifier:
    """Train one set of models on all the samples."""
    log.info("training on %d samples with %s", len(X), settings)
    model = SDLClassifier(**asdict(settings), random_state=seed, verbose=1)
    return model.fit(X, y).set_params(verbose=0)


def _chosen(settings: Settings, tuned: Tuning, ranking: list[GridPoint], place: int) -> Settings:
    """Without a ranking, `settings` has the grid's only point."""
    return settings.updated(tuned.final | (ranking[place].options if ranking else {}))
