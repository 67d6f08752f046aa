"""REC's two halves: the dictionary, and logistic regression on its codes."""

import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import LogisticRegression

from sdlrepro import sparse_code
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.learning import logistic
from sdlrepro.learning.committee import count_votes
from sdlrepro.learning.dictionary import (
    gaussian_atoms,
    learn_dictionary,
    update_by_blocks,
    update_by_dual,
)
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task, unweighted
from sdlrepro.learning.training import train


def test_a_planted_dictionary_is_recovered():
    rng = np.random.default_rng(0)
    planted = gaussian_atoms(24, 20, rng)
    X = (rng.normal(size=(3000, 24)) * (rng.random((3000, 24)) < 0.1)) @ planted
    likeness = np.abs(learn_dictionary(X, 24, 0.3, 200, rng) @ planted.T).max(axis=0)
    assert np.mean(likeness > 0.99) > 0.9


@pytest.mark.parametrize("radius", [0.3, 1.5])
def test_both_updates_reach_the_constrained_optimum(radius):
    rng = np.random.default_rng(1)
    codes = rng.normal(size=(40, 5)) * [1, 3, 0.2, 1, 0]
    X = rng.normal(size=(40, 4)) + codes @ rng.normal(size=(5, 4))
    start = radius * gaussian_atoms(5, 4, rng)
    by_blocks, by_dual = start.copy(), start.copy()
    for _ in range(100):
        update_by_blocks(by_blocks, codes.T @ codes, codes.T @ X, radius)
    update_by_dual(by_dual, codes.T @ codes, codes.T @ X, radius)
    expected = optimize.minimize(
        lambda d: np.mean((X - codes @ d.reshape(5, 4)) ** 2),
        start.ravel(),
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda d: radius**2 - (d.reshape(5, 4) ** 2).sum(1)},
        tol=1e-14,
    ).x.reshape(5, 4)
    np.testing.assert_allclose(by_blocks[:4], expected[:4], atol=1e-4)
    np.testing.assert_allclose(by_dual, by_blocks, atol=1e-4)


@pytest.mark.parametrize("bilinear", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_regression_agrees_with_scikit_learn(bilinear, n_classes, monkeypatch):
    monkeypatch.setattr(logistic, "_RELATIVE_GAP", 1e-10)
    rng = np.random.default_rng(2)
    X, atoms, y = rng.normal(size=(90, 5)), gaussian_atoms(6, 5, rng), np.arange(90) % n_classes
    X[:, 0] += y
    codes = sparse_code(X, atoms, 0.5)
    weights = rng.uniform(0.2, 3, 90)
    model = logistic.fit_logistic(
        atoms, Samples(X, y, weights), codes, n_classes, bilinear, 0.25, rng
    )
    features = (codes[:, :, None] * X[:, None]).reshape(90, -1) if bilinear else codes
    peer = LogisticRegression(C=2, fit_intercept=False, tol=1e-10, max_iter=5000)
    expected = peer.fit(np.c_[features, np.ones(90)], y, weights).coef_
    found = np.c_[model.weights.reshape(len(model.bias), -1), model.bias]
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_a_shared_start_changes_no_model(digits):
    task = Task(unweighted(preprocess(digits[0], "normalize"), digits[1] % 2), 2)
    last = Settings(6, max_iter=10, rec_iter=5)
    changes = [{"method": "rec", "model": "bilinear"}, {"method": "sdl-g"}, {"n_components": 7}]
    others = list(map(last.updated, changes))
    alone, beside = (train(task, together, 3)[-1][-1] for together in ([last], [*others, last]))
    np.testing.assert_equal(alone.committee.models, beside.committee.models)


def test_tied_votes_go_to_the_larger_margin():
    # Pairs (0, 1), (0, 2), (1, 2): 1 beats 0, 0 beats 2, and 2 beats 1 by far.
    scores, probabilities, _ = count_votes(np.array([[0.5], [-0.4], [6.0]]), 1, 3)
    assert np.floor(scores).tolist() == [[1, 1, 1]]
    assert scores.argmax() == probabilities.argmax() == 2


def test_coupling_recovers_consistent_probabilities():
    truth = np.array([0.1, 0.5, 0.15, 0.25])
    first, second = np.triu_indices(4, 1)
    _, probabilities, _ = count_votes(np.log(truth[second] / truth[first])[:, None], 1, 4)
    np.testing.assert_allclose(probabilities[0], truth)


def test_preprocessing_survives_blank_flat_and_huge_rows():
    X = np.array([[0, 0, 0], [0.1, 0.1, 0.1], [1e300, 0, -1e300], [1, 2, 3]])
    unit = np.array([1, 0, -1]) / 2**0.5
    expected = [[0, 0, 0], [0, 0, 0], unit, -unit]
    np.testing.assert_allclose(preprocess(X, "center-normalize"), expected, atol=1e-7)
