"""Figure 3's experiment: are the dictionaries discriminative by themselves?"""

import logging
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from sdlrepro.benchmark.sets import fit_set
from sdlrepro.coding.public import sparse_code
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds
from sdlrepro.learning.settings import Settings
from sdlrepro.replication.probe.records import ProbePoint

log = logging.getLogger(__name__)

_SVM_FOLDS = 3


def probe(
    data: Dataset, mu: float, settings: Settings, svm_costs: list[float], seed: int
) -> ProbePoint:
    """Train one-vs-all SDL-D L up to μ, discard θ, and score a linear SVM on plain lasso codes.

    `settings.mu` is the path to follow on the way. The SVM's C is cross-validated.
    """
    path = (*(step for step in settings.mu if step < mu), mu)
    model = fit_set(data.X_train, data.y_train, replace(settings, multiclass="ovr", mu=path), seed)
    X_train, X_test = (preprocess(X, model.preprocess) for X in (data.X_train, data.X_test))
    splits = draw_folds(data.y_train, Folds(_SVM_FOLDS, seed), data.groups_train)
    wrong = np.zeros(len(X_test), dtype=int)
    costs: list[float] = []
    # Two classes have one dictionary, which is the last class's.
    for label, atoms in zip(model.classes_[::-1], model.components_[::-1], strict=False):
        search = GridSearchCV(LinearSVC(dual=False), {"C": svm_costs}, cv=splits)
        search.fit(sparse_code(X_train, atoms, model.kappa), data.y_train == label)
        wrong += search.predict(sparse_code(X_test, atoms, model.kappa)) != (data.y_test == label)
        costs.insert(0, search.best_params_["C"])
        log.info("class %s: C = %s", data.class_names[label], costs[0])
    return ProbePoint(mu, costs, wrong.tolist())


def one_vs_all_dictionaries(
    X: np.ndarray, is_class: np.ndarray, settings: Settings, seed: int
) -> dict[str, np.ndarray]:
    """The atoms (k, n_features) of REC, and of SDL-D L for one class against all."""
    methods = {"REC L": replace(settings, method="rec"), "SDL-D L": settings}
    return {name: fit_set(X, is_class, how, seed).components_[0] for name, how in methods.items()}
