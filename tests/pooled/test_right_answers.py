"""Inputs on which a model could be wrong, or sure of itself, without a word."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import precision_score, recall_score

from sdlrepro import SDLClassifier, ShiftInvariantClassifier

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KNOCK = 2 * np.hanning(30) * np.sin(1.1 * np.arange(30))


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


@pytest.mark.parametrize("seed", range(3))
def test_a_spike_that_is_the_class_is_not_taken_for_a_fill_value(seed):
    rng, y = np.random.default_rng(seed), np.arange(200) % 20 == 0
    X = rng.normal(size=(200, 60))
    X[y, rng.integers(5, 55, 10)] = rng.uniform(1e4, 2e4, 10)
    model = ShiftInvariantClassifier(random_state=0).fit(X[:100], y[:100])
    assert model.predict_proba(X[100:])[np.arange(100), 1 * y[100:]].min() > 0.8


def test_an_offset_changes_nothing():
    X, y = waves(60)
    near, far = (small().fit(X[:30] + c, y[:30]).predict_proba(X[30:] + c) for c in (0, 1e8))
    np.testing.assert_allclose(near, far, atol=1e-3)


@pytest.mark.parametrize("sides", [(40,), (8, 8)])
def test_copies_and_replicates_of_noise_give_no_confidence(sides):
    """About one draw in six gives some by luck."""
    confidences = []
    for rng in map(np.random.default_rng, range(5)):
        (X, X_test), y = rng.normal(size=(2, 60, *sides)), np.arange(60) % 2
        once = small(max_iter=2).fit(X, y).predict_proba(X_test)
        X, y, groups = (np.repeat(part, 3, axis=0) for part in (X, y, np.arange(60)))
        np.testing.assert_allclose(small(max_iter=2).fit(X, y).predict_proba(X_test), once)
        X += 0.01 * rng.normal(size=X.shape)
        fits = (small(max_iter=2).fit(X, y, groups=given) for given in (groups, None))
        shares = [once, *(model.predict_proba(X_test) for model in fits)]
        confidences.append(np.max(shares, axis=2).mean(axis=1))
    once, together, apart = np.mean(confidences, axis=0)
    assert max(once, together) < 0.62 and apart > 0.7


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


@pytest.mark.parametrize("make", [waves, digits])
def test_a_level_that_says_nothing_does_not_matter(make):
    X, y = make(120)
    gains = 10 ** np.random.default_rng(0).uniform(-6, 0, (120, *[1] * (X.ndim - 1)))
    plain, mixed = (small(supervised=False).fit(own[:60], y[:60]) for own in (X, X * gains))
    usual = plain.predict_proba(X[60:])
    for other in (X[60:] / 10, X[60:] * 255, (X * gains)[60:]):
        np.testing.assert_allclose(plain.predict_proba(other), usual, atol=1e-3)
    assert mixed.score((X * gains)[60:], y[60:]) >= plain.score(X[60:], y[60:]) - 0.02 > 0.9


@pytest.mark.parametrize("groups", [None, np.arange(40) % 2])
def test_exposure_alone_can_be_the_class(groups):
    y = np.arange(120) % 2
    X = np.random.default_rng(0).uniform(size=(120, 8, 8)) * (1 + y[:, None, None])
    assert small(max_iter=2).fit(X[:40], y[:40], groups=groups).score(X[40:], y[40:]) > 0.97


@pytest.mark.slow
def test_rare_faults_are_found_without_weights_and_their_probabilities_are_true():
    def machine(n, rng):
        steps, y = np.arange(128), np.arange(n) % 20 == 0
        X = np.sin(steps / 3 + rng.uniform(0, 7, (n, 1))) + rng.normal(0, 0.2, (n, 128))
        for row, start in zip(np.flatnonzero(y), rng.integers(105, size=n), strict=False):
            X[row, start : start + 24] += 0.7 * np.hanning(24) * np.sin(1.3 * steps[:24])
        return X, y

    found = []
    for rng in map(np.random.default_rng, range(3)):
        model, (X, y) = small(n_components=None).fit(*machine(200, rng)), machine(600, rng)
        found.append([model.predict_proba(X)[:, 1], y])
    p, y = np.hstack(found)
    assert recall_score(y, p > 0.5) > 0.6 and precision_score(y, p > 0.5) > 0.8
    for is_alike in (p < 0.1, (p > 0.1) & (p < 0.6), p > 0.6):
        assert abs(p[is_alike].mean() - y[is_alike].mean()) < 0.12


def test_a_class_may_be_blank_though_the_other_has_blank_samples_too():
    y = np.arange(600) % 2
    X = np.random.default_rng(0).poisson(0.01 * y[:, None], (600, 128))
    model, is_blank = small().fit(X[:200], y[:200]), ~X.any(axis=1)
    assert model.predict(X[200:]).tolist() == (~is_blank[200:]).tolist()
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(y[is_blank].mean(), abs=0.1)


def test_a_class_of_copies_outweighs_one_more_in_the_other_class():
    X, y = waves(120)
    X[y == 0] = X[1] = X[0]
    assert small().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


@pytest.mark.parametrize("make", [waves, digits])
def test_one_group_for_each_class_gives_labels_but_no_confidence(make):
    X, y = make(120)
    model = small(max_iter=2).fit(X[:60], y[:60], groups=y[:60])
    assert model.score(X[60:], y[60:]) > 0.9 and model.predict_proba(X[60:]).max() < 0.75


@pytest.mark.parametrize(("noise", "is_supervised"), [(0.1, False), (3, True)])
def test_atoms_are_supervised_only_if_validation_finds_mistakes(noise, is_supervised):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    stripes = np.sin(np.arange(10.0))[:, None] * np.ones(10)
    X = np.array([stripes, stripes.T])[y] + rng.normal(0, noise, (60, 10, 10))
    assert bool(len(small().fit(X, y).loss_curve_)) == is_supervised


def test_channels_of_nearly_equal_samples_are_coded_exactly():
    rng, steps = np.random.default_rng(0), np.arange(100)[:, None]
    shared = np.sin(steps / [3, 5])
    tolerances = []
    for noise in (0.001, 3):
        model = small().fit(shared + rng.normal(0, noise, (20, 100, 2)), np.arange(20) % 2)
        tolerances.append(model._extractor.dictionaries[0].tolerance)
    assert tolerances[0] < 1e-5 and tolerances[1] > 0.01


def pumps(y, rng, length=200):
    """Class 1 has a knock in the second channel, and class 2 a surge in the first."""
    turns = np.arange(length) / 12 + rng.uniform(0, 7, (len(y), 1))
    X = np.dstack([np.sin(turns), np.cos(2 * turns)]) + rng.normal(0, 0.1, (len(y), length, 2))
    for x, label, start in zip(X, y, rng.integers(length - 30, size=len(y)), strict=True):
        x[start : start + 30, 1] += (label == 1) * KNOCK
        x[start : start + 12, 0] += (label == 2) * 1.2 * np.hanning(12)
    return X


@pytest.fixture(scope="module")
def of_pumps():
    y = np.repeat([0, 1, 2], [40, 10, 10])
    return ShiftInvariantClassifier(random_state=0).fit(pumps(y, np.random.default_rng(0)), y)


@pytest.mark.parametrize("channel", [0, 1])
@pytest.mark.parametrize("n_known", [0, 5, 30])
def test_a_sensor_that_dies_is_no_fault(of_pumps, channel, n_known):
    X = pumps(np.repeat([0, 2 - (channel == 0)], 20), np.random.default_rng(1))
    X[:, n_known:, channel] = np.nan
    healthy, faulty = of_pumps.predict_proba(X)[:, 0].reshape(2, 20)
    assert healthy.min() > 0.5 and healthy.mean() < 0.95
    assert faulty.mean() < 0.5  # the other channel still speaks


def test_events_reach_the_end_of_a_recording_and_a_gap_is_none(of_pumps):
    [x] = pumps([0], np.random.default_rng(1), 2049)
    x[-32:-2, 1] += KNOCK
    x[300:330, 1] += KNOCK
    x[345:410] = x[600:790] = x[900:935] = x[985:1020] = x[1200:1700, 0] = np.nan
    beside_a_gap, last = of_pumps.events(x, 0).itertuples()
    assert beside_a_gap.label == 1 and beside_a_gap.start < 315 < beside_a_gap.stop
    assert (last.label, last.stop) == (1, 2049)
    x[:, 0] = np.nan
    assert of_pumps.events(x[1100:], 0)["label"].tolist() == [1]


@pytest.mark.parametrize("model", [small(), SDLClassifier(2)])
@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["a", "b", np.nan], r"y\[2\] is missing"),
        (np.array(["a", "b", None]), r"y\[2\] is missing"),
        (pd.Series(["a", "b", None], dtype="string"), r"y\[2\] is missing"),
        (np.array(["a", "b", "-1"], "U1"), "'-', as −1 becomes in <U1"),
        (np.array([0, 1, -1]).astype(np.uint8), "255, as −1 becomes in uint8"),
    ],
)
def test_a_missing_label_does_not_become_a_class(model, y, cause):
    with pytest.raises(ValueError, match=cause):
        model.set_params(semi_supervised=True).fit(waves(3)[0], y)
