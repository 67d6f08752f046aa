"""Table 1's protocol (§5.1): tune once, cross-validate (k, κ), and train the best points' sets.

Nothing here is given a test set.
"""

import logging
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.experiments.selection import validate
from sdlrepro.experiments.splits import draw_folds
from sdlrepro.learning.task import Samples
from sdlrepro.learning.training import last_lowest
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Trial
from sdlrepro.settings import Settings
from sdlrepro.specs import Folds
from sdlrepro.values import Grid, Preprocess

log = logging.getLogger(__name__)


def tune(
    X: np.ndarray, y: np.ndarray, settings: Settings, grid: Grid, folds: Folds
) -> tuple[list[Trial], int]:
    """Each choice's mean error over the folds, and the index of the best."""
    errors = []
    for training, validation in _split(X, y, folds, settings.preprocess):
        candidates = validate(training, validation, settings, grid, folds.seed)
        errors.append([candidate.error for candidate in candidates])
    means = np.mean(errors, axis=0).round(9).tolist()
    trials = [Trial(c.choice, mean) for c, mean in zip(candidates, means, strict=True)]
    return trials, last_lowest(means)


def cross_validate(
    X: np.ndarray, y: np.ndarray, settings: Settings, folds: Folds, seeds: list[int]
) -> list[float]:
    """The error on each fold, at the end of the path. Each fold trains with its own seed."""
    splits = zip(_split(X, y, folds, settings.preprocess), seeds, strict=True)
    return [validate(*split, settings, {}, seed)[-1].error for split, seed in splits]


def fit_set(X: np.ndarray, y: np.ndarray, settings: Settings, seed: int) -> SDLClassifier:
    """Train one set of models on all the samples."""
    log.info("training on %d samples with %s", len(X), settings)
    model = SDLClassifier(**asdict(settings), random_state=seed, verbose=1)
    return model.fit(X, y).set_params(verbose=0)


def _split(
    X: np.ndarray, y: np.ndarray, folds: Folds, how: Preprocess
) -> Iterator[tuple[Samples, Samples]]:
    for fold in draw_folds(y, folds):
        training, validation = (Samples(preprocess(X[rows], how), y[rows]) for rows in fold)
        yield training, validation
