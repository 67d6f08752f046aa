"""Fitting and tuning any scikit-learn classifier: k-NN, the SVM, or a user's own."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.splits import draw_folds
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Trial
from sdlrepro.specs import Classifier, Folds
from sdlrepro.values import Grid

log = logging.getLogger(__name__)

Gather = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # training rows -> X and y


class Fitted(NamedTuple):
    model: Any
    prepare: Callable[[np.ndarray], np.ndarray]  # from rows of a data set to the model's input
    n_classes: int

    def predict(self, X: np.ndarray) -> np.ndarray:
        predicted = np.ravel(self.model.predict(self.prepare(X)))
        if len(predicted) != len(X) or not np.isin(predicted, range(self.n_classes)).all():
            raise ValueError(
                f"{type(self.model).__name__}.predict must return one of the training labels for "
                f"each of {len(X)} samples, but gave {len(predicted)} values: {predicted[:5]} …"
            )
        return predicted


def fit(classifier: Classifier, X: np.ndarray, y: np.ndarray, data: Dataset, seed: int) -> Fitted:
    """Fit on samples X and classes y of `data`. Every random_state that is unset gets the seed."""

    def prepare(X: np.ndarray) -> np.ndarray:
        if classifier.preprocess:
            X = preprocess(X, classifier.preprocess, np.float64)
        return X.reshape(len(X), *data.sample_shape) if classifier.keep_shape else X

    model = classifier.build()
    arguments = model.get_params() if hasattr(model, "get_params") else {}
    for name, value in arguments.items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            model.set_params(**{name: seed})
    np.random.seed(seed)  # noqa: NPY002 (for classifiers that draw from the global generator)
    log.info("fitting %s %s on %d samples", classifier.estimator, classifier.options, len(X))
    model.fit(prepare(X), y)
    return Fitted(model, prepare, len(data.class_names))


def search(
    classifier: Classifier,
    grid: Grid,
    data: Dataset,
    folds: Folds,
    rows: np.ndarray | None = None,
    gather: Gather | None = None,
) -> tuple[list[Trial], int | None]:
    """Each choice's error over the folds of the training `rows`, and the index of the best.

    `gather` may add to the samples that a fold trains on.
    """
    if not grid:
        return [], None
    X, y = data.X_train, data.y_train
    rows = np.arange(len(y)) if rows is None else rows
    splits = [(rows[train], rows[held]) for train, held in draw_folds(y[rows], folds)]

    def error_of(candidate: Classifier) -> float:
        wrong = []
        for train, held in splits:
            samples = gather(train) if gather else (X[train], y[train])
            wrong.append(fit(candidate, *samples, data, folds.seed).predict(X[held]) != y[held])
        return 100 * float(np.concatenate(wrong).mean())

    trials, refusal = [], None
    for choice in ParameterGrid(grid):
        try:
            trials.append(Trial(choice, error_of(classifier.updated(choice))))
            log.info("%s: %.2f%% on validation", choice, trials[-1].error)
        except ValueError as error:
            if isinstance(error, TypeError):  # scikit-learn's word for a value that is never valid
                raise
            # Others may only be unfit for these data, such as more neighbours than samples.
            log.warning("%s is left out of the search: %s", choice, refusal := error)
            trials.append(Trial(choice, None))
    errors = {index: trial.error for index, trial in enumerate(trials) if trial.error is not None}
    if not errors:
        raise ValueError(f"{classifier.estimator} refused every choice of its search: {refusal}")
    return trials, min(errors, key=errors.__getitem__)
