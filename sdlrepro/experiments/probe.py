"""Figure 3's experiment: are the dictionaries discriminative by themselves?"""

import logging

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from sdlrepro.coding.public import sparse_code
from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.digits import fit_classifier
from sdlrepro.experiments.splits import folds
from sdlrepro.preprocessing import preprocess
from sdlrepro.records import Record

log = logging.getLogger(__name__)

_SVM_FOLDS = 3


def probe(data: Dataset, mu: float, options: Record, svm_costs: list[float], seed: int) -> Record:
    """Train one-vs-all SDL-D L up to μ, discard θ, and score a linear SVM on plain lasso codes.

    `options["mu"]` is the path to follow on the way. The SVM's C is cross-validated.
    """
    options = options | {"multiclass": "ovr", "mu": [v for v in options["mu"] if v < mu] + [mu]}
    model = fit_classifier(data.X_train, data.y_train, "SDL-D L", options, seed)
    X_train, X_test = (preprocess(X, model.preprocess) for X in (data.X_train, data.X_test))
    splits = folds(data.y_train, _SVM_FOLDS, seed)
    wrong = np.zeros(len(X_test), dtype=int)
    costs: list[float] = []
    # Two classes have one dictionary, which is the last class's.
    for label, atoms in zip(model.classes_[::-1], model.components_[::-1], strict=False):
        search = GridSearchCV(LinearSVC(dual=False), {"C": svm_costs}, cv=splits)
        search.fit(sparse_code(X_train, atoms, model.kappa), data.y_train == label)
        wrong += search.predict(sparse_code(X_test, atoms, model.kappa)) != (data.y_test == label)
        costs.insert(0, search.best_params_["C"])
        log.info("class %s: C = %s", data.class_names[label], costs[0])
    error = 100 * float(wrong.mean()) / len(costs)
    return {"mu": mu, "error": error, "svm_costs": costs, "wrong_by_sample": wrong.tolist()}


def one_vs_all_dictionaries(
    X: np.ndarray, is_class: np.ndarray, options: Record, seed: int
) -> dict[str, np.ndarray]:
    """The atoms (k, n_features) of REC, and of SDL-D L for one class against all."""
    return {
        method: fit_classifier(X, is_class, method, options, seed).components_[0]
        for method in ("REC L", "SDL-D L")
    }
