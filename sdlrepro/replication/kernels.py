"""The remark of §3.2: the kernel K against the Fisher kernel, with few or noisy samples."""

import logging
import math
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label, Trial, central_best
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds, subsample
from sdlrepro.estimators.kernels import fisher_kernel, product_kernel
from sdlrepro.estimators.transformer import SparseCoding
from sdlrepro.replication.records import KernelComparison

log = logging.getLogger(__name__)

_KERNELS = {"SVM-K": product_kernel, "SVM-Fisher": fisher_kernel}
_FOLDS = 5
_LEAST_HELD_OUT = 0.15  # of the training set, whatever m is


def compare_kernels(
    label: Label, data: Dataset, spec: KernelComparison, seed: int, runs: list[str]
) -> None:
    """Save the predictions of an SVM with each kernel, on one REC dictionary."""
    rng = np.random.default_rng(seed)

    def corrupted(X: np.ndarray) -> np.ndarray:
        X = preprocess(X, spec.preprocess, np.float64)
        spread = spec.noise * np.sqrt(np.mean(X**2, axis=1, keepdims=True))
        return preprocess(X + spread * rng.standard_normal(X.shape), spec.preprocess, np.float64)

    most = len(data.y_train) - spec.held_out * math.ceil(_LEAST_HELD_OUT * len(data.y_train))
    rows = subsample(data.y_train, min(spec.m or most, most), seed)
    X, y, X_test = corrupted(data.X_train[rows]), data.y_train[rows], corrupted(data.X_test)
    # Samples that the dictionary has seen leave smaller residuals than the test samples will.
    others = np.setdiff1d(np.arange(len(data.y_train)), rows)
    coder = SparseCoding(spec.n_components, spec.kappa, random_state=seed)
    atoms = coder.fit(corrupted(data.X_train[others]) if spec.held_out else X).components_
    groups = None if data.groups_train is None else data.groups_train[rows]
    splits = draw_folds(y, Folds(_FOLDS, seed), groups)
    for (name, kernel), path in zip(_KERNELS.items(), runs, strict=True):
        gram = kernel(X, components=atoms, kappa=spec.kappa)
        scale = np.trace(gram) / len(gram)  # lets one grid of C serve both kernels
        gram /= scale
        search = GridSearchCV(
            SVC(kernel="precomputed"), {"C": spec.svm_costs}, cv=splits, refit=False
        )
        found = search.fit(gram, y).cv_results_
        errors = (100 * (1 - found["mean_test_score"])).tolist()
        chosen = found["params"][central_best(found["params"], errors)]
        log.info("%s: %s", name, chosen)
        svm = SVC(kernel="precomputed", **chosen).fit(gram, y)
        predicted = svm.predict(kernel(X_test, X, components=atoms, kappa=spec.kappa) / scale)
        training = Training(len(y), chosen, list(map(Trial, found["params"], errors)))
        Predictions.on(data, replace(label, method=name), training, predicted).save(path)
