"""The remark of §3.2: the kernel K against the Fisher kernel, with few or noisy samples."""

import logging

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from sdlrepro.data.datasets import Dataset
from sdlrepro.estimators.kernels import fisher_kernel, product_kernel
from sdlrepro.estimators.transformer import SparseCoding
from sdlrepro.experiments.scoring import score
from sdlrepro.experiments.splits import folds, subsample
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Record

log = logging.getLogger(__name__)

_KERNELS = {"SVM-K": product_kernel, "SVM-Fisher": fisher_kernel}
_FOLDS = 5


def compare_kernels(
    data: Dataset, condition: Record, settings: Record, how: str | None, seed: int
) -> dict[str, Record]:
    """Score both kernels on one REC dictionary. Noise has `noise` times the signal's norm."""
    rng = np.random.default_rng(seed)

    def corrupted(X: np.ndarray) -> np.ndarray:
        X = preprocess(X, how, np.float64)
        spread = condition["noise"] * np.sqrt(np.mean(X**2, axis=1, keepdims=True))
        return preprocess(X + spread * rng.standard_normal(X.shape), how, np.float64)

    rows = subsample(data.y_train, condition["m"], seed)
    X, y, X_test = corrupted(data.X_train[rows]), data.y_train[rows], corrupted(data.X_test)
    coder = SparseCoding(settings["n_components"], settings["kappa"], random_state=seed).fit(X)
    dictionary = {"components": coder.components_, "kappa": coder.kappa}
    scores = {}
    for name, kernel in _KERNELS.items():
        gram = kernel(X, **dictionary)
        scale = np.trace(gram) / len(gram)  # lets one grid of C serve both kernels
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": settings["C"]})
        search.set_params(cv=folds(y, _FOLDS, seed)).fit(gram / scale, y)
        log.info("%s: %s", name, search.best_params_)
        predicted = search.predict(kernel(X_test, X, **dictionary) / scale)
        scores[name] = {"m": len(y), "options": search.best_params_} | score(predicted, data.y_test)
    return scores
