import numpy as np
import pytest
from sklearn.svm import LinearSVC

from sdlrepro.pooled import svm
from sdlrepro.pooled.head import assemble, find_axes
from sdlrepro.pooled.validation import deal, validate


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
    head = assemble(axes, svm.weights_of(design, duals))
    np.testing.assert_allclose(head.scores(features), scores, atol=1e-4)


def test_noisy_labels_get_a_larger_ridge_and_softer_probabilities():
    clean, noisy = (
        validate(axes.design(features), y, np.ones(300), 3, 0, None)
        for features, y, axes in map(problem, [0, 0.7])
    )
    assert noisy.ridge > clean.ridge and noisy.sharpness < clean.sharpness / 2


def test_a_subsample_keeps_every_class():
    y = np.repeat([0, 1, 2], [900, 99, 1])
    order = deal(y, np.random.default_rng(0))
    assert sorted(order) == list(range(1000))
    assert np.bincount(y[order[:101]]).tolist() == [90, 10, 1]
