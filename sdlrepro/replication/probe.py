"""Figure 3's experiment: are the dictionaries discriminative by themselves?"""

import logging
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from sdlrepro._base.files import write_npz
from sdlrepro._base.values import suggestion
from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Tuning
from sdlrepro.benchmark.sets import fit_set
from sdlrepro.coding.public import sparse_code
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds
from sdlrepro.learning.settings import Settings

log = logging.getLogger(__name__)

_SVM_FOLDS = 3


def probe(
    data: Dataset, tuned: Tuning, mu: float, settings: Settings, svm_costs: list[float], seed: int
) -> Predictions:
    """Train one-vs-all SDL-D L up to μ, discard θ, and score a linear SVM on plain lasso codes.

    The tuned path is followed on the way, and the SVM's C is cross-validated. Each sample has a
    target for each dictionary: whether it is of that class.
    """
    settings = settings.updated(tuned.chosen)
    path = (*(step for step in settings.mu if step < mu), mu)
    model = fit_set(data.X_train, data.y_train, replace(settings, multiclass="ovr", mu=path), seed)
    X_train, X_test = (preprocess(X, model.preprocess) for X in (data.X_train, data.X_test))
    splits = draw_folds(data.y_train, Folds(_SVM_FOLDS, seed), data.groups_train)
    # Two classes have one dictionary, which is the last class's.
    labels, costs, predicted = model.classes_[-len(model.components_) :], [], []
    for label, atoms in zip(labels, model.components_, strict=True):
        search = GridSearchCV(LinearSVC(dual=False), {"C": svm_costs}, cv=splits)
        search.fit(sparse_code(X_train, atoms, model.kappa), data.y_train == label)
        predicted.append(search.predict(sparse_code(X_test, atoms, model.kappa)))
        costs.append(search.best_params_["C"])
        log.info("class %s: C = %s", data.class_names[label], costs[-1])
    training = Training(len(X_train), {"mu": mu, "C": costs, "solver": settings.solver})
    found = Predictions.on(data, tuned.label, training, np.transpose(predicted))
    return replace(found, y=data.y_test[:, None] == labels)


def train_one_vs_all(
    data: Dataset, tuned: Tuning, name: str | None, settings: Settings, seed: int, atoms: str
) -> None:
    """Save the atoms (k, n_features) of REC, and of SDL-D L for the named class against all."""
    name, settings = name or data.class_names[-1], settings.updated(tuned.chosen)
    if name not in data.class_names:
        hint = suggestion(name, list(data.class_names))
        raise ValueError(f"figure3.dictionary_class: {name!r} is not one of the classes. {hint}")
    is_class = data.y_train == data.class_names.index(name)
    methods = {"REC L": replace(settings, method="rec"), "SDL-D L": settings}
    found = {
        key: fit_set(data.X_train, is_class, how, seed).components_[0]
        for key, how in methods.items()
    }
    write_npz(atoms, {**found, "class": name, "shape": data.schema.input_shape})
