"""Fitting and searching any classifier."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sdlrepro.benchmark import svm
from sdlrepro.benchmark.baselines import train, tune
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.runs import Classifier, Finished, Fitting, Search
from sdlrepro.data.labelled import from_split
from sdlrepro.data.splits import Folds, draw_folds

KNN = Classifier("sklearn.neighbors.KNeighborsClassifier", {})


def search(classifier, grid, data, folds):
    tuning = tune(Label("", ""), data, Search(classifier, grid, folds))
    return tuning.trials, tuning.best


def fitted(classifier, data, seed):
    return train(data, Fitting(Search(classifier, {}, Folds(2, 0)), seed), Finished())


def scaled_tree():
    return make_pipeline(StandardScaler(), DecisionTreeClassifier())


class Guesser(BaseEstimator):
    def __init__(self, scale=1):
        self.scale = scale

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.scale * np.random.randint(2, size=len(X))  # noqa: NPY002


@pytest.fixture(scope="module")
def data(digits):
    return from_split("digits", digits[:2], digits[2:])


def test_the_search_agrees_with_scikit_learns(data):
    grid, folds = {"n_neighbors": [40, 1, 9]}, Folds(4, 0, max_samples=200)
    trials, best = search(KNN, grid, data, folds)
    peer = GridSearchCV(KNN.build(), grid, cv=draw_folds(data.y_train, folds))
    errors = 100 * (1 - peer.fit(data.X_train, data.y_train).cv_results_["mean_test_score"])
    assert [trial.error for trial in trials] == pytest.approx(errors)
    assert best == peer.best_index_ > 0


def test_a_choice_that_the_data_cannot_take_is_left_out_aloud(data, caplog):
    trials, best = search(KNN, {"n_neighbors": [999, 1]}, data, Folds(2, 0))
    assert (trials[0].error, best) == (None, 1)
    assert "999} is left out of the search" in caplog.text
    with pytest.raises(ValueError, match=r"refused every choice.*n_neighbors"):
        search(KNN, {"n_neighbors": [999]}, data, Folds(2, 0))
    with pytest.raises(ValueError, match="'weights' parameter"):
        search(KNN, {"weights": ["uniform", "even"]}, data, Folds(2, 0))


def test_a_pipeline_gets_its_arguments_and_the_seed(data):
    classifier = Classifier(f"{__name__}.scaled_tree", {"decisiontreeclassifier__max_depth": 2})
    tree = fitted(classifier, data, 7).estimators[0][-1]
    assert (tree.get_depth(), tree.random_state) == (2, 7)
    own = classifier.updated({"decisiontreeclassifier__random_state": 3})
    assert fitted(own, data, 7).estimators[0][-1].random_state == 3


def test_global_randomness_is_seeded_and_predictions_must_be_labels(data):
    def guesses(**options):
        classifier = Classifier(f"{__name__}.Guesser", options)
        return fitted(classifier, data, 0).predict(data.X_test).predicted.tolist()

    assert guesses() == guesses()
    with pytest.raises(ValueError, match="must return one of the training labels"):
        guesses(scale=0.5)


@pytest.mark.parametrize("limit", [10, 8000])
def test_the_gaussian_svm_is_scikit_learns(data, monkeypatch, limit):
    monkeypatch.setattr(svm, "_MAX_PRECOMPUTED", limit)
    X, X_test = data.X_train / 64.0, data.X_test / 64.0
    ours, peer = (kind(C=0.1, gamma=2).fit(X, data.y_train) for kind in (svm.GaussianSVM, SVC))
    np.testing.assert_array_equal(ours.predict(X_test), peer.predict(X_test))
    np.testing.assert_allclose(ours.svm_.intercept_, peer.intercept_, atol=1e-3)


def test_a_rare_class_survives_the_subsample():
    X, y = np.random.default_rng(0).normal(size=(300, 4)), (np.arange(300) < 3).astype(int)
    classifier = Classifier("sdlrepro.benchmark.svm.GaussianSVM", {})
    [trial], _ = search(classifier, {"C": [1]}, from_split("", (X, y), (X, y)), Folds(5, 0, 50))
    assert trial.error == pytest.approx(100 * 2 / 51)
