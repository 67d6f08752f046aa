"""`semi_supervised=True`, for both classifiers: it helps where it can, and does no harm."""

from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits

from sdlrepro import SDLClassifier, ShiftInvariantClassifier, load, save
from sdlrepro.pooled import few_labels

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:SDL-D had")]

SDL = partial(SDLClassifier, 16, multiclass="softmax", mu=1, max_iter=60, rec_iter=15)
IMAGES = partial(ShiftInvariantClassifier, 16, input_shape=(8, 8), patch_sizes=3, n_windows=4)
SERIES = partial(ShiftInvariantClassifier, 16, kind="series", patch_sizes=9)
BOTH = pytest.mark.parametrize("make", [SDL, IMAGES], ids=["sdl", "images"])
POOLED = pytest.mark.parametrize("make", [IMAGES, SERIES], ids=["images", "series"])
ALL = pytest.mark.parametrize("make", [SDL, IMAGES, SERIES], ids=["sdl", "images", "series"])


def digits(seed=0, noise=0.0, shares=(1, 1, 1, 1, 1)):
    """Five digits, shuffled. With noise, the classes overlap and form no clusters."""
    (X, y), rng = load_digits(return_X_y=True), np.random.default_rng(seed)
    chances = np.zeros(10)
    chances[[2, 3, 5, 7, 8]] = shares
    rows = rng.permutation(np.flatnonzero(rng.random(len(y)) < chances[y]))
    return X[rows] + noise * rng.normal(size=X[rows].shape), np.unique_inverse(y[rows])[1]


def bursts(seed, n=240):
    """Series with a short burst of their class's pitch, on a wave that has any pitch."""
    rng, steps = np.random.default_rng(seed), np.arange(64)
    y, places, phases = rng.integers(3, size=n), *rng.uniform(12, 52, (2, n, 1))
    burst = np.exp(-(((steps - places) / 6) ** 2)) * np.sin((0.9 + 0.6 * y[:, None]) * steps)
    wave = np.sin(rng.choice([0.1, 0.3], (n, 1)) * (steps + phases))
    return burst + wave + rng.normal(size=(n, 64)) / 4, y


def hidden(y, quotas):
    few = np.full(len(y), -1)
    for label, quota in enumerate(np.broadcast_to(quotas, y.max() + 1)):
        few[np.flatnonzero(y == label)[:quota]] = label
    return few


def compare(make, draw, quotas, seeds=(0, 1)):
    """Mean errors on new samples without and with the unlabelled, and the error then expected."""
    found = []
    for seed in seeds:
        X, y = draw(seed)
        n = 2 * len(y) // 3
        few = hidden(y[:n], quotas)
        without = make(random_state=seed).fit(X[:n][few >= 0], few[few >= 0])
        model = make(semi_supervised=True, random_state=seed).fit(X[:n], few)
        errors = [1 - one.score(X[n:], y[n:]) for one in (without, model)]
        found.append([*errors, 1 - model.predict_proba(X[n:]).max(axis=1).mean()])
    return np.mean(found, axis=0)


@BOTH
def test_unlabelled_samples_help_where_classes_form_clusters(make):
    without, error, _ = compare(make, digits, 3)
    assert error < without / 2


@BOTH
@pytest.mark.parametrize("per_class", [4, 40])
def test_overlapping_classes_are_no_worse_and_stay_in_doubt(make, per_class):
    without, error, expected = compare(make, partial(digits, noise=6), per_class, range(3))
    assert 0.1 < error < without + 0.025
    assert expected > 0.6 * error


@BOTH
@pytest.mark.parametrize("quotas", [5, [12, 2, 6, 2, 3]], ids=["equal", "in proportion"])
def test_unbalanced_classes_are_no_worse(make, quotas):
    draw = partial(digits, noise=2, shares=[1, 0.15, 0.5, 0.15, 0.25])
    without, error, _ = compare(make, draw, quotas)
    assert error < without + 0.01


@pytest.mark.parametrize("per_class", [3, 15])
def test_series_whose_clusters_are_not_their_classes_are_no_worse(per_class):
    without, error, expected = compare(SERIES, bursts, per_class, seeds=range(4))
    assert error < without + 0.02
    assert expected > 0.6 * error


@POOLED
def test_labels_that_mean_nothing_give_even_odds(make):
    X, y = digits()
    few = hidden(np.random.default_rng(0).permutation(y[:300]), 6)
    model = make(semi_supervised=True, random_state=0).fit(X[:300], few)
    assert model.predict_proba(X[300:]).max(axis=1).mean() < 0.35


@ALL
def test_without_unlabelled_samples_the_option_changes_nothing(make):
    X, y = (part[:60] for part in digits())
    weights, few = np.arange(60) < 40, np.where(np.arange(60) < 40, y, -1)
    off = make(random_state=0).fit(X[:40], y[:40]).predict_proba(X)
    on = make(semi_supervised=True, random_state=0)
    np.testing.assert_array_equal(on.fit(X[:40], y[:40]).predict_proba(X), off)
    np.testing.assert_array_equal(on.fit(X, few, weights).predict_proba(X), off)
    assert make(random_state=0).fit(X, few).classes_[0] == -1


@ALL
def test_names_threads_files_and_the_groups_of_unlabelled_samples_change_nothing(make, tmp_path):
    X, y = (part[:150] for part in digits())
    few, make = hidden(y, 3), partial(make, semi_supervised=True, random_state=0)
    expected = make().fit(X, few).predict_proba(X)
    groups = np.where(few < 0, -1, np.arange(len(y)))
    save(make(n_jobs=2).fit(X, few.astype(str), groups=groups), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    assert model.semi_supervised and model.classes_.tolist() == list("01234")
    np.testing.assert_array_equal(model.predict_proba(X), expected)


@POOLED
def test_groups_keep_near_copies_from_vouching_for_each_other(make):
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 6
    X = rng.normal(size=(40, 64))[groups] + rng.normal(size=(240, 64)) / 20
    few = np.where(groups < 20, groups % 2, -1)
    model = make(semi_supervised=True, random_state=0)
    leaky, honest = (
        model.fit(X, few, groups=given).predict_proba(X).max(axis=1).mean()
        for given in (None, groups)
    )
    assert leaky > 0.8 > honest


@ALL
def test_weights_favour_a_class_and_erase_none(make):
    X, y = digits(noise=5)
    few, make = hidden(y[:300], 8), partial(make, semi_supervised=True, random_state=0)

    def counts(class_weight=None, sample_weight=None):
        model = make(class_weight=class_weight).fit(X[:300], few, sample_weight)
        return np.bincount(model.predict(X[300:]), minlength=5)

    plain = counts()
    for weighted in (counts({4: 8}), counts(None, np.where(y[:300] == 4, 8, 1))):
        assert weighted[4] > 1.1 * plain[4] and weighted.min() > plain.min() / 3


def test_series_may_have_any_lengths_and_gaps_and_one_label_for_each_class():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = [np.sin((0.5 + label) * np.arange(rng.integers(40, 50))) for label in y]
    X = [x + rng.normal(size=len(x)) / 5 for x in X]
    X[10][5:25] = np.nan
    model = SERIES(semi_supervised=True, random_state=0).fit(X[:60], hidden(y[:60], 1))
    assert model.score(X[60:], y[60:]) == 1
    assert model.predict_proba(X[60:]).max(axis=1).mean() < 0.9  # nothing could be held out


def test_a_large_pool_is_guessed_whole_and_trained_on_in_part(monkeypatch):
    for name, value in [("_TYPICAL", 100), ("_HARD", 100), ("SAMPLES_FOR_AXES", 200)]:
        monkeypatch.setattr(few_labels, name, value)
    without, error, _ = compare(IMAGES, digits, 3)
    assert error < without / 2


def test_guesses_supervise_the_atoms_only_if_asked():
    X, y = (part[:150] for part in digits())
    fit = lambda **options: IMAGES(semi_supervised=True, **options).fit(X, hidden(y, 3))  # noqa: E731
    assert len(fit(random_state=0).loss_curve_) == 0
    assert len(fit(random_state=0, max_iter=2).loss_curve_) == 2


@ALL
def test_bad_labels_are_refused(make):
    X = digits()[0][:6]
    with pytest.raises(ValueError, match="Every sample is unlabelled"):
        make(semi_supervised=True).fit(X, [-1] * 6)
    with pytest.raises(ValueError, match="only one class"):
        make(semi_supervised=True).fit(X, [-1, 2] * 3)
    with pytest.raises(ValueError, match="semi_supervised"):
        make(semi_supervised="yes").fit(X, [0, 1] * 3)
