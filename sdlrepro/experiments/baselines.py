"""k-NN and the Gaussian SVM, on the same signals as the dictionaries."""

import logging

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from sdlrepro.experiments.splits import folds, subsample
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Record

log = logging.getLogger(__name__)


def make_baseline(name: str, choice: Record) -> ClassifierMixin:
    return SVC(cache_size=400, **choice) if name == "SVM-Gauss" else KNeighborsClassifier(**choice)


def tune_baseline(
    X: np.ndarray,
    y: np.ndarray,
    name: str,
    grid: Record,
    budget: Record,
    how: str | None,
    seed: int,
) -> Record:
    """Cross-validate `grid` on a subsample, whose distances are computed once."""
    rows = subsample(y, budget["max_samples"], seed)
    distances, y = euclidean_distances(preprocess(X[rows], how), squared=True), y[rows]
    splits = folds(y, budget["folds"], seed)
    fewest = min(len(train) for train, _ in splits)
    choices = [choice for choice in ParameterGrid(grid) if choice.get("n_neighbors", 1) <= fewest]
    if not choices:
        raise ValueError(f"Every n_neighbors exceeds the {fewest} samples of a training fold.")
    mistakes = np.zeros(len(choices))
    for fold, (train, validation) in enumerate(splits):
        known, new = distances[np.ix_(train, train)], distances[np.ix_(validation, train)]
        for i, choice in enumerate(choices):
            if name == "SVM-Gauss":
                model = SVC(C=choice["C"], kernel="precomputed")
                model.fit(np.exp(-choice["gamma"] * known), y[train])
                predicted = model.predict(np.exp(-choice["gamma"] * new))
            else:
                model = KNeighborsClassifier(metric="precomputed", **choice)
                predicted = model.fit(np.sqrt(known), y[train]).predict(np.sqrt(new))
            mistakes[i] += np.count_nonzero(predicted != y[validation])
        log.info("fold %d of %d done", fold + 1, len(splits))
    errors = (100 * mistakes / len(y)).tolist()
    return {
        "best": choices[int(np.argmin(errors))],
        "trials": [choice | {"error": e} for choice, e in zip(choices, errors, strict=True)],
    }


def predict_baseline(
    X: np.ndarray, y: np.ndarray, X_new: np.ndarray, name: str, choice: Record, how: str | None
) -> np.ndarray:
    log.info("fitting %s %s on %d samples", name, choice, len(X))
    model = make_baseline(name, choice).fit(preprocess(X, how, np.float64), y)
    log.info("predicting %d samples", len(X_new))
    return model.predict(preprocess(X_new, how, np.float64))
