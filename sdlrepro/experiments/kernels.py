"""The remark of §3.2: the kernel K against the Fisher kernel, with few or noisy samples."""

import logging
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.kernels import fisher_kernel, product_kernel
from sdlrepro.estimators.transformer import SparseCoding
from sdlrepro.experiments.scoring import score
from sdlrepro.experiments.splits import draw_folds, subsample
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Label, Score
from sdlrepro.specs import Folds, KernelComparison

log = logging.getLogger(__name__)

_KERNELS = {"SVM-K": product_kernel, "SVM-Fisher": fisher_kernel}
_FOLDS = 5


def compare_kernels(label: Label, data: Dataset, spec: KernelComparison, seed: int) -> list[Score]:
    """Score an SVM with each kernel, on one REC dictionary."""
    rng = np.random.default_rng(seed)

    def corrupted(X: np.ndarray) -> np.ndarray:
        X = preprocess(X, spec.preprocess, np.float64)
        spread = spec.noise * np.sqrt(np.mean(X**2, axis=1, keepdims=True))
        return preprocess(X + spread * rng.standard_normal(X.shape), spec.preprocess, np.float64)

    rows = subsample(data.y_train, spec.m, seed)
    X, y, X_test = corrupted(data.X_train[rows]), data.y_train[rows], corrupted(data.X_test)
    atoms = SparseCoding(spec.n_components, spec.kappa, random_state=seed).fit(X).components_
    splits, scores = draw_folds(y, Folds(_FOLDS, seed)), []
    for name, kernel in _KERNELS.items():
        gram = kernel(X, components=atoms, kappa=spec.kappa)
        scale = np.trace(gram) / len(gram)  # lets one grid of C serve both kernels
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": spec.svm_costs}, cv=splits)
        chosen = search.fit(gram / scale, y).best_params_
        log.info("%s: %s", name, chosen)
        predicted = search.predict(kernel(X_test, X, components=atoms, kappa=spec.kappa) / scale)
        scores.append(score(replace(label, method=name), len(y), predicted, data.y_test, chosen))
    return scores
