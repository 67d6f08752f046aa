"""Variations on Table 1's classifier: shifts, ablations, multiclass forms and few labels."""

import logging
import time

import numpy as np
from sklearn.model_selection import ParameterGrid

from sdlrepro.data.datasets import Dataset
from sdlrepro.data.shifts import with_shifts
from sdlrepro.estimators.classifier import SDLClassifier
from sdlrepro.experiments.baselines import predict_baseline
from sdlrepro.experiments.digits import fit_classifier
from sdlrepro.experiments.scoring import calibration, score, vote
from sdlrepro.experiments.splits import folds, subsample
from sdlrepro.records import METHODS, Record

log = logging.getLogger(__name__)

_SEARCH_FOLDS = 5


def run_variant(data: Dataset, variant: Record, options: Record, seed: int, n_jobs: int) -> Record:
    """Train one entry of `extensions.variants` on top of the tuned `options`, and score it."""
    options = options | variant.get("options", {})
    labelled = subsample(data.y_train, variant.get("n_labelled"), seed)
    unlabelled = np.setdiff1d(np.arange(len(data.y_train)), labelled)

    def samples(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Shifts follow the split, so that no copy of a validation image is trained on.
        X, y = data.X_train[rows], data.y_train[rows]
        if radius := variant.get("shifts"):
            X, y = with_shifts(X, y, data.image_shape, radius)
        if options.get("semi_supervised"):
            X, y = np.vstack([X, data.X_train[unlabelled]]), np.r_[y, np.full(len(unlabelled), -1)]
        return X, y

    def fit(rows: np.ndarray, choice: Record, seed: int) -> SDLClassifier:
        return fit_classifier(*samples(rows), variant["method"], options | choice, seed, n_jobs)

    if variant["method"] not in METHODS:
        how = options.pop("preprocess")
        predicted = predict_baseline(
            *samples(labelled), data.X_test, variant["method"], options, how
        )
        return {"m": len(labelled), "options": options} | score(predicted, data.y_test)

    choices = list(ParameterGrid(variant.get("search", {})))
    mistakes = np.zeros(len(choices), dtype=int)
    if len(choices) > 1:
        splits = folds(data.y_train[labelled], _SEARCH_FOLDS, seed)
        for train, validation in splits[: variant.get("search_folds", 1)]:
            held = labelled[validation]
            for i, choice in enumerate(choices):
                predicted = fit(labelled[train], choice, seed).predict(data.X_train[held])
                mistakes[i] += np.count_nonzero(predicted != data.y_train[held])
                log.info("%s: %d validation mistakes so far", choice, mistakes[i])
    choice = choices[int(np.argmin(mistakes))]

    began = time.process_time()
    models = [fit(labelled, choice, seed + index) for index in range(variant.get("sets", 1))]
    record = {
        "m": len(labelled),
        "options": options | choice,
        "validation_mistakes": mistakes.tolist(),
        "fit_seconds": time.process_time() - began,
    }
    if len(models) > 1:
        return record | score(vote([m.decision_function(data.X_test) for m in models]), data.y_test)
    probabilities = models[0].predict_proba(data.X_test)
    record |= calibration(probabilities, data.y_test)
    return record | score(probabilities.argmax(axis=1), data.y_test)
