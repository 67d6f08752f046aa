"""Defaults that adapt, weights, and many classes."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import recall_score

from sdlrepro import SDLClassifier, ShiftInvariantClassifier, load, save, sparse_code

WINE = load_wine(return_X_y=True)
FOR_DIGITS = {"lambda0": 300, "lambda2": 0.03, "learning_rate": 0.35}
small = partial(SDLClassifier, 10, max_iter=60, rec_iter=10, random_state=0)


def blobs(n_classes, per_class, seed=0):
    centres = np.random.default_rng(0).normal(size=(n_classes, 24))
    y = np.arange(n_classes * per_class) % n_classes
    return centres[y] + 0.3 * np.random.default_rng(seed + 1).normal(size=(len(y), 24)), y


@pytest.mark.filterwarnings("error")
def test_the_defaults_learn_from_signals_that_lie_close():
    model = SDLClassifier(validation_fraction=None, random_state=0).fit(*WINE)
    assert model.score(*WINE) > 0.95
    assert model.lambda0_.min() > 10_000 and model.learning_rate_ < 0.02


def test_on_varied_signals_the_defaults_are_the_usual_values():
    X, y = blobs(3, 20)
    adapted, given = (small(**options).fit(X, y) for options in ({}, FOR_DIGITS))
    np.testing.assert_array_equal(adapted.coef_, given.coef_)


@pytest.mark.slow
def test_given_values_are_used_and_a_collapse_is_named():
    model = SDLClassifier(**FOR_DIGITS, mu=1, random_state=0)
    with pytest.warns(UserWarning, match="raised the error on its own samples"):
        model.fit(*WINE)
    assert (model.lambda0_.tolist(), model.lambda2_, model.learning_rate_) == (
        [300] * 3,
        0.03,
        0.35,
    )


@pytest.mark.slow
def test_a_model_that_validates_worse_than_its_start_gives_way(tmp_path):
    with pytest.warns(UserWarning, match="so REC is kept"):
        model = SDLClassifier(learning_rate=3, lambda2=0.03, random_state=0).fit(*WINE)
    assert model.start_error_ < model.validation_errors_.min()
    start = SDLClassifier(method="rec", lambda2=0.03, random_state=0).fit(*WINE)
    save(model, tmp_path / "m.npz")
    for kept in (model, load(tmp_path / "m.npz")):
        np.testing.assert_array_equal(kept.predict_proba(WINE[0]), start.predict_proba(WINE[0]))


def test_small_classes_are_validated_or_the_fit_says_not():
    assert np.isfinite(small().fit(*blobs(3, 5)).validation_errors_).all()
    with pytest.warns(UserWarning, match="mu was not validated"):
        small().fit(*blobs(3, 1))


@pytest.mark.parametrize(
    "make",
    [
        partial(small, method="rec", lambda2=3),
        partial(small, method="rec", model="bilinear", lambda2=3),
        partial(small, mu=1, lambda2=3),
        partial(small, mu=1, lambda2=3, solver="task-driven"),
        partial(small, mu=1, lambda2=3, solver="batch", max_iter=3),
        partial(ShiftInvariantClassifier, 8, max_iter=3, random_state=0),
    ],
)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_weights_move_the_boundary_and_agree_with_each_other(make):
    rng, y = np.random.default_rng(0), np.where(np.arange(600) % 10 == 0, "rare", "usual")
    X = rng.normal(size=(600, 12)) + (y == "rare")[:, None] * np.cos(np.arange(12)) / 2
    (X, X_test), y = np.split(X, 2), y[:300]
    plain, balanced = (make(class_weight=how).fit(X, y) for how in (None, "balanced"))
    before, after = (
        recall_score(y, m.predict(X_test), pos_label="rare") for m in (plain, balanced)
    )
    assert after > before + 0.1

    # A third class of weight zero is as good as absent.
    weights = np.r_[np.where(y == "rare", 5, 5 / 9), 0, 0]
    by_sample = make().fit(np.r_[X, 100 * X[:2]], np.r_[y, ["none"] * 2], sample_weight=weights)
    assert by_sample.classes_.tolist() == ["rare", "usual"]
    assert np.mean(by_sample.predict(X_test) == balanced.predict(X_test)) > 0.97


def test_class_weights_by_label_are_saved_and_bad_ones_are_named(tmp_path):
    X, y = blobs(3, 6)
    save(small(class_weight={np.int64(2): 4.0}).fit(X, y), tmp_path / "m.npz")
    assert load(tmp_path / "m.npz").class_weight == {2: 4.0}
    for weights, cause in [({7: 1}, "label 7"), ({0: -1}, "above 0"), ("even", "'balanced'")]:
        with pytest.raises(ValueError, match=cause):
            small(class_weight=weights).fit(X, y)
    with pytest.raises(ValueError, match="negative"):
        small().fit(X, y, sample_weight=-np.ones(18))


@pytest.mark.slow
def test_the_task_driven_solver_improves_on_its_start_and_takes_100_classes(digits):
    shared = partial(SDLClassifier, multiclass="softmax", mu=1, random_state=0)
    rec, driven = (
        shared(4, **how).fit(*digits[:2]) for how in ({"method": "rec"}, {"solver": "task-driven"})
    )
    assert 1 - driven.score(*digits[2:]) < 0.6 * (1 - rec.score(*digits[2:]))
    assert shared(16, solver="task-driven").fit(*blobs(100, 5)).score(*blobs(100, 10, 1)) > 0.97
    with pytest.raises(ValueError, match="rescale must be false with the task-driven solver"):
        shared(solver="task-driven", rescale=True).fit(*blobs(3, 5))


@pytest.mark.parametrize("multiclass", ["ovo", "softmax"])
def test_a_slow_fit_says_so_before_it_trains(multiclass, monkeypatch):
    def stop(*_):
        raise InterruptedError

    monkeypatch.setattr("sdlrepro.estimators.classifier.train", stop)
    with pytest.warns(UserWarning, match="slow.*task-driven"), pytest.raises(InterruptedError):
        SDLClassifier(multiclass=multiclass).fit(*blobs(60, 5))


def test_too_many_pairs_are_refused():
    with pytest.raises(
        ValueError, match=r"1,200 classes need 719,400 pairwise models.*task-driven"
    ):
        SDLClassifier().fit(*blobs(1200, 3))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_votes_among_100_classes_take_little_memory():
    pair = SDLClassifier(2, method="rec").fit(*blobs(2, 3))
    for name in ("components_", "coef_", "intercept_", "lambda0_"):
        setattr(pair, name, getattr(pair, name).repeat(4950, axis=0))
    pair.classes_ = np.arange(100)
    tracemalloc.start()
    pair.predict(blobs(100, 10)[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_transform_gives_the_lasso_codes_of_each_dictionary():
    X, y = blobs(3, 10)
    model = small().fit(X, y)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    expected = np.hstack([sparse_code(unit, atoms, 0.15) for atoms in model.components_])
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-12)


def test_one_model_shows_its_steps(capsys):
    small(mu=1, verbose=1).fit(*blobs(2, 10))
    assert "60/60" in capsys.readouterr().err


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.slow
def test_a_tiny_kappa_does_not_make_float32_training_diverge():
    model = SDLClassifier(preprocess=None, mu=1, max_iter=100, random_state=0).fit(*WINE)
    assert model.score(*WINE) > 0.9
