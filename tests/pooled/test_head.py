import numpy as np
import pytest
from sklearn import linear_model
from sklearn.svm import LinearSVC

from sdlrepro.pooled import svm
from sdlrepro.pooled.calibration import Labels
from sdlrepro.pooled.ridge import Ridge
from sdlrepro.pooled.svm_head import find_axes


def problem(noise):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 5)).astype(np.float32)
    y = (features[:, 0] * features[:, 1] > 0) + (features[:, 2] > 0).astype(int)
    y = np.where(rng.random(300) < noise, rng.integers(3, size=300), y)
    return features, y, find_axes(features, 300)


@pytest.mark.parametrize("shorten", [False, True])
def test_the_head_is_scikit_learns_svm_on_the_spelled_out_products(shorten, monkeypatch):
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-4)
    features, y, axes = problem(0.1)
    design, duals, rows = axes.design(features), np.zeros((300, 3), np.float32), np.arange(200)
    solved = design.shortened() if shorten else design
    weights = np.random.default_rng(1).uniform(0.3, 2, 300)
    scores = svm.solve_duals(solved, y, 0.5 / weights, rows, duals, np.random.default_rng(0))
    z, u = design
    spelled = np.c_[z, (u[:, :, None] * u[:, None]).reshape(300, -1)]
    peer = LinearSVC(C=1, fit_intercept=False, tol=1e-8).fit(spelled[rows], y[rows], weights[rows])
    np.testing.assert_allclose(scores, peer.decision_function(spelled), atol=2e-3)
    head = axes.head(svm.weights_of(design, duals))
    np.testing.assert_allclose(head.scores(features), scores, atol=1e-4)


@pytest.mark.parametrize("groups", [np.arange(40), np.arange(40) // 3, np.arange(40) // 15])
def test_the_held_out_scores_are_those_of_scikit_learns_ridge_without_the_group(groups):
    rng, y = np.random.default_rng(0), np.arange(40) % 3
    design, weights = rng.normal(size=(40, 8)) + 2, rng.uniform(0.2, 3, 40)
    ridge, signs = Ridge(design, Labels(y, weights, groups, 3)), svm.signs_of(y, 3)
    [scores] = ridge.held_out([0.7])
    for held in (groups == group for group in np.unique(groups)):
        peer = linear_model.Ridge(0.7).fit(design[~held], signs[~held], weights[~held])
        np.testing.assert_allclose(scores[held], peer.predict(design[held]), atol=1e-9)
    slopes, bias = ridge.solve(0.7)
    np.testing.assert_allclose(
        design @ slopes + bias, peer.fit(design, signs, weights).predict(design)
    )
