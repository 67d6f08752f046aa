"""A fitted model is whole, and the same in any unit."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError

from sdlrepro import SDLClassifier, ShiftInvariantClassifier, SparseCoding, load, save

X, Y = (part[:500] for part in load_digits(return_X_y=True))
LOW, HIGH = Y < 3, Y > 6
ESTIMATORS = [
    SDLClassifier(6, max_iter=20, rec_iter=5, random_state=0),
    ShiftInvariantClassifier(6, max_iter=2, random_state=0),
    SparseCoding(6, 10, tol=0.1, random_state=0),
]


def answers(model):
    return model.transform(X[:9]), model.score(X[:9], Y[:9])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_interrupted_fit_leaves_the_old_model_or_none(estimator, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    fitted, fresh = clone(estimator).fit(X[LOW], Y[LOW]), clone(estimator)
    before = answers(fitted)
    monkeypatch.setattr("sdlrepro.learning.dictionary.stop_if_abandoned", interrupt)
    for model in (fitted, fresh):
        with pytest.raises(KeyboardInterrupt):
            model.fit(X[HIGH, :40], Y[HIGH])
    np.testing.assert_equal(answers(fitted), before)
    with pytest.raises(NotFittedError):
        fresh.transform(X)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_argument_that_is_set_after_fit_reaches_answers_or_files(estimator, tmp_path):
    model = clone(estimator).fit(X[LOW], Y[LOW])
    before = answers(model)
    changes = {"n_components": 9, "kappa": 1.5, "multiclass": "ovr", "model": "bilinear"}
    changes |= {"preprocess": None, "penalty": "l0", "positive": True, "method": "rec"}
    model.set_params(**{name: changes[name] for name in changes.keys() & model.get_params().keys()})
    save(model, tmp_path / "m.npz")
    for copy in (model, load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(answers(copy), before)
    with parallel_config(prefer="processes", n_jobs=2):
        np.testing.assert_equal(answers(model), before)


@pytest.mark.parametrize("method", ["rec", "sdl-d"])
def test_no_number_in_a_file_may_be_infinite_or_wrongly_nan(method, tmp_path):
    save(clone(ESTIMATORS[0]).set_params(method=method).fit(X[LOW], Y[LOW]), tmp_path / "m.npz")
    arrays = dict(np.load(tmp_path / "m.npz"))
    numbers = [name for name in arrays if name.endswith("_") and arrays[name].size]
    faults = [(name, np.inf) for name in numbers] + [("n_features_in_", np.nan)]
    for name, value in [*faults, ("lambda0_", 1.0 if method == "rec" else np.nan)]:
        np.savez(tmp_path / "bad.npz", **arrays | {name: np.full(arrays[name].shape, value)})
        with pytest.raises(ValueError, match=f"damaged model file: {name}"):
            load(tmp_path / "bad.npz")


@pytest.mark.parametrize("unit", [2.0**-50, 2.0**40])
@pytest.mark.parametrize("update", ["bcd", "dual"])
@pytest.mark.parametrize(
    "options", [{}, {"dtype": "float32"}, {"positive": True}, {"penalty": "l0"}, {"penalty": "log"}]
)
@pytest.mark.slow
def test_a_dictionary_is_the_same_in_any_unit(options, update, unit):
    def fitted(c):
        # κ has the unit of ‖x‖² over that of S(α). log(1 + α²) has none, so the atoms take it.
        penalty = options.get("penalty", "l1")
        scales = {"kappa": 8 * c if penalty == "l1" else 30 * c**2, "norm_bound": 1}
        scales |= {"norm_bound": c**2} if penalty == "log" else {}
        coder = SparseCoding(
            6, **options, **scales, dictionary_update=update, tol=0.1, random_state=0
        )
        return coder.inverse_transform(coder.fit_transform(X[:40] * c)) / c

    np.testing.assert_allclose(fitted(unit), fitted(1), atol=0.02)


@pytest.mark.parametrize("unit", [1e-13, 1e9])
@pytest.mark.parametrize("model", ["linear", "bilinear"])
def test_a_classifier_without_preprocessing_is_the_same_in_any_unit(model, unit):
    def scores(c):
        options = {"model": model, "preprocess": None, "mu": 1, "max_iter": 6, "rec_iter": 3}
        fitted = SDLClassifier(6, 9 * c, **options, random_state=0).fit(c * X[Y < 2], Y[Y < 2])
        return fitted.decision_function(c * X[:50])

    np.testing.assert_allclose(scores(unit), scores(1), atol=0.1)


@pytest.mark.parametrize(
    ("estimator", "unit"),
    [
        (SDLClassifier(6, kappa=3, method="rec"), 1),
        (SparseCoding(6, tol=0.1), 1e-6),
        (SparseCoding(6, penalty="l0", tol=0.1), 1e-6),
        (ShiftInvariantClassifier(6, kappa=1.99, supervised=False), 1),
    ],
)
@pytest.mark.slow
def test_codes_that_are_all_zero_are_named_with_a_kappa_that_works(estimator, unit):
    with pytest.warns(UserWarning, match="Try kappa=") as caught:
        estimator.fit(unit * X[LOW], Y[LOW])
    kappa = float(str(caught[0].message).rpartition("=")[2].rstrip("."))
    codes = clone(estimator).set_params(kappa=kappa).fit_transform(unit * X[LOW], Y[LOW])
    assert codes.any(axis=1).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("penalty", "noise"), [("l1", 0), ("l1", 0.01), ("l0", 0)])
@pytest.mark.slow
def test_idle_atoms_are_put_to_use_before_a_fit_ends(penalty, noise, seed):
    rng = np.random.default_rng(seed)
    patterns = np.linalg.qr(rng.normal(size=(20, 12)))[0].T
    signals = patterns.repeat(20, axis=0) + noise * rng.normal(size=(240, 20))
    atoms = SparseCoding(16, penalty=penalty, random_state=seed).fit(signals).components_
    assert np.abs(patterns @ atoms.T).max(axis=1).min() > 0.98
