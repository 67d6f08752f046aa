"""Inputs on which a model could be wrong, or sure of itself, without a word."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import recall_score

from sdlrepro import ShiftInvariantClassifier

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def small(**options):
    return ShiftInvariantClassifier(**{"n_components": 16, "random_state": 0} | options)


def waves(n, seed=0):
    """Three frequencies, between 0 and 255."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    angles = (0.3 + 0.15 * y[:, None]) * np.arange(60) + rng.uniform(0, 7, (n, 1))
    return (128 + 80 * np.sin(angles) + rng.normal(0, 15, (n, 60))).clip(0, 255), y


def digits(n):
    found = load_digits(n_class=3)
    return 15.9 * found.images[:n], found.target[:n]


@pytest.mark.parametrize("make", [waves, digits])
@pytest.mark.parametrize("fill", [9.97e36, -9999, 1e20, -3.4e38, -32768, 123456789])
@pytest.mark.parametrize("where", [np.s_[4, 5], np.s_[4]])
def test_a_fill_value_in_a_training_sample_does_no_harm(make, fill, where):
    X, y = make(120)
    X, X_test = np.split(X.astype(np.float32), 2)
    X[where] = fill
    if abs(fill) > 1e30 and where == 4:
        with pytest.raises(ValueError, match=r"X\[4\] has no values"):
            small().fit(X, y[:60])
        return
    model = small(max_iter=2).fit(X, y[:60])
    assert model.score(X_test, y[60:]) > 0.95
    assert np.median(model.predict_proba(X_test).max(axis=1)) > 0.8


def test_fill_values_in_every_series_are_gaps():
    X, y = waves(60)
    is_missing = np.random.default_rng(0).random(X.shape) < 0.05
    given = [np.where(is_missing, fill, X) for fill in (np.nan, -9999, 9.97e36)]
    given.append(np.ma.array(np.where(is_missing, 7, X), mask=is_missing))
    for each in given:
        each[:, -1] = X[:, -1]  # or NaN would be padding
    first, *others = (small(missing=-9999).fit(each, y).predict_proba(each) for each in given)
    np.testing.assert_allclose(others, [first] * 3, atol=1e-4)


def test_a_spike_that_is_the_class_is_not_taken_for_a_fill_value():
    rng, y = np.random.default_rng(0), np.arange(200) % 20 == 0
    X = rng.normal(size=(200, 60))
    X[y, rng.integers(5, 55, 10)] = rng.uniform(1e4, 2e4, 10)
    model = small().fit(X[:100], y[:100])
    assert model.predict_proba(X[100:])[np.arange(100), 1 * y[100:]].min() > 0.8


def test_an_offset_changes_nothing():
    X, y = waves(60)
    near, far = (small().fit(X[:30] + c, y[:30]).predict_proba(X[30:] + c) for c in (0, 1e8))
    np.testing.assert_allclose(near, far, atol=1e-3)


@pytest.mark.parametrize("sides", [(40,), (8, 8)])
def test_copies_and_replicates_of_noise_give_no_confidence(sides):
    rng = np.random.default_rng(0)
    (X, X_test), y = rng.normal(size=(2, 60, *sides)), np.arange(60) % 2
    once = small(max_iter=2).fit(X, y).predict_proba(X_test)
    X, y, groups = (np.repeat(part, 3, axis=0) for part in (X, y, np.arange(60)))
    np.testing.assert_allclose(small(max_iter=2).fit(X, y).predict_proba(X_test), once)
    X += 0.01 * rng.normal(size=X.shape)
    together, apart = (
        small(max_iter=2).fit(X, y, groups=given).predict_proba(X_test) for given in (groups, None)
    )
    assert max(once.max(axis=1).mean(), together.max(axis=1).mean()) < 0.62
    assert apart.max(axis=1).mean() > 0.7


@pytest.mark.parametrize("make", [waves, digits])
def test_only_the_ratios_of_weights_count(make):
    X, y = make(45)
    weights = np.random.default_rng(0).uniform(0.5, 2, 45)
    first, *others = (
        small(max_iter=2).fit(X, y, c * weights).predict_proba(X) for c in (1, 1e-9, 1e307)
    )
    np.testing.assert_allclose(others, [first] * 2, atol=1e-5)


def test_amplitude_alone_can_be_the_class():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 100)) * (1 + y[:, None])
    assert small().fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.97


@pytest.mark.parametrize("sides", [(64,), (8, 8)])
def test_balanced_weights_find_a_rare_class_that_overlaps_the_other(sides):
    rng, y = np.random.default_rng(0), np.r_[np.arange(200) < 10, np.arange(400) % 2]
    X = rng.normal(size=(600, 64)) + 0.7 * y[:, None] * np.sin(np.arange(64))
    X = X.reshape(-1, *sides)
    model = small(class_weight="balanced").fit(X[:200], y[:200])
    assert recall_score(y[200:], model.predict(X[200:]), average=None).min() > 0.7


def test_class_weights_move_the_threshold_and_keep_the_ranking_of_series():
    rng, y = np.random.default_rng(0), np.r_[np.arange(200) < 10, np.arange(200) % 2]
    X = rng.normal(size=(400, 64)) * (1 + 0.25 * y[:, None])
    plain, balanced = (
        small(class_weight=weights).fit(X[:200], y[:200]).decision_function(X[200:])
        for weights in (None, "balanced")
    )
    assert np.corrcoef(plain, balanced)[0, 1] > 0.99
    assert np.mean(balanced[1::2] > 0) > 0.6 > np.mean(plain[1::2] > 0)
