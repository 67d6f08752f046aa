import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import SDLClassifier, SparseCoding, supervised_code


def not_exactly_repeats(_):
    return {"check_sample_weight_equivalence_on_dense_data": "the batches are drawn at random"}


def small(**options):
    defaults = {"n_components": 10, "max_iter": 40, "rec_iter": 10, "random_state": 0}
    return SDLClassifier(**defaults | options)


@pytest.mark.slow
@parametrize_with_checks(
    [small(max_iter=20), SparseCoding(random_state=0, tol=0.01)],
    expected_failed_checks=not_exactly_repeats,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_defaults_do_well_on_raw_pixels(digits):
    X, y, X_test, y_test = digits
    assert SDLClassifier(random_state=0).fit(X.astype(np.uint8), y).score(X_test, y_test) > 0.96


@pytest.mark.parametrize("method", ["rec", "sdl-g", "sdl-d"])
@pytest.mark.parametrize("model", ["linear", "bilinear"])
@pytest.mark.parametrize(("multiclass", "n_models"), [("ovo", 6), ("ovr", 4), ("softmax", 1)])
@pytest.mark.slow
def test_every_form_learns_and_agrees_with_itself(digits, method, model, multiclass, n_models):
    X, y, X_test, y_test = digits
    fitted = small(method=method, model=model, multiclass=multiclass, mu=1, n_components=16)
    predicted = fitted.fit(X, y).predict(X_test)
    assert np.mean(predicted == y_test) > 0.85
    assert fitted.components_.shape == (n_models, 16, 64)
    probabilities = fitted.predict_proba(X_test)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for scores in (probabilities, fitted.decision_function(X_test)):
        np.testing.assert_array_equal(fitted.classes_[scores.argmax(axis=1)], predicted)


@pytest.mark.parametrize("model", ["linear", "bilinear"])
def test_prediction_is_equation_6(digits, model):
    X, y, X_test, _ = digits
    fitted = small(model=model, lambda0=20).fit(X, y == 3)
    X_test = X_test / np.linalg.norm(X_test, axis=1, keepdims=True)
    D, w, b = fitted.components_[0], fitted.coef_[0, 0], fitted.intercept_[0, 0]
    a, costs = X_test @ w.T if model == "bilinear" else w, {}
    for z in (-1, 1):
        codes = supervised_code(X_test, D, z * a, z * b, lambda0=20, kappa=0.15)
        fit = ((X_test - codes @ D) ** 2).sum(axis=1) + 0.15 * np.abs(codes).sum(axis=1)
        costs[z] = np.logaddexp(0, -z * ((a * codes).sum(axis=1) + b)) + 20 * fit
    np.testing.assert_allclose(fitted.decision_function(X_test), costs[-1] - costs[1], atol=1e-6)
    expected = expit(costs[-1] - costs[1])
    np.testing.assert_allclose(fitted.predict_proba(X_test)[:, 1], expected, atol=1e-6)


@pytest.mark.slow
def test_discrimination_beats_reconstruction(digits):
    X, y, X_test, y_test = digits
    rec, sdl = (small(method=m, n_components=4, max_iter=150).fit(X, y) for m in ("rec", "sdl-d"))
    assert 1 - sdl.score(X_test, y_test) < 0.7 * (1 - rec.score(X_test, y_test))


@pytest.mark.slow
def test_figure_2_learns_from_its_random_start_and_rescales(digits):
    X, y, X_test, y_test = digits
    model = small(solver="batch", init="random", rescale=True, lambda0=1, mu=(0, 0.5, 0.9))
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.fit(X, y == 3, X_val=X_test[:100], y_val=y_test[:100] == 3)
    assert model.score(X_test[100:], y_test[100:] == 3) > 0.85
    assert 1 < model.lambda0_[0] <= 2**10


@pytest.mark.slow
def test_the_seed_fixes_the_model_whatever_the_threads(digits):
    X, y, *_ = digits
    one, two, other = (small(**o).fit(X, y) for o in ({}, {"n_jobs": 2}, {"random_state": 1}))
    np.testing.assert_array_equal(one.components_, two.components_)
    np.testing.assert_array_equal(one.coef_, two.coef_)
    assert not np.array_equal(one.components_, other.components_)


def test_validation_picks_mu_and_is_not_trained_on(digits):
    X, y, X_val, y_val = digits
    options = {"n_components": 3, "mu": (0, 1), "max_iter": 150}
    right = small(**options).fit(X, y == 8, X_val=X_val, y_val=y_val == 8)
    flipped = small(**options).fit(X, y == 8, X_val=X_val, y_val=y_val != 8)
    assert (right.mu_, flipped.mu_) == (1, 0)
    assert right.validation_errors_[1] == pytest.approx(1 - right.score(X_val, y_val == 8))
    unvalidated = small(**options, validation_fraction=None).fit(X, y == 8)
    np.testing.assert_array_equal(right.components_, unvalidated.components_)
    assert right.objective_history_.shape == (1, 150)


def test_a_random_hold_out_is_followed_by_a_refit_on_everything(digits):
    X, y, *_ = digits
    model = small().fit(X, y)
    again = small(mu=[mu for mu in model.mu_path_ if mu <= model.mu_], validation_fraction=None)
    np.testing.assert_array_equal(model.components_, again.fit(X, y).components_)


@pytest.mark.slow
def test_minus_one_is_unlabelled_only_when_asked(digits):
    X, y, X_test, y_test = digits
    few = np.where(np.arange(len(y)) % 7 == 0, y, -1)
    assert small().fit(X, few).classes_.tolist() == [-1, 3, 5, 8, 9]
    semi = small(semi_supervised=True).fit(X, few)
    assert semi.classes_.tolist() == [3, 5, 8, 9]
    assert semi.score(X_test, y_test) > 0.8
    assert not np.allclose(semi.components_, small().fit(X[few > 0], y[few > 0]).components_)
    for dtype, unknown in [(object, -1), (object, "-1"), (str, -1)]:
        names = np.array([unknown if label < 0 else f"d{label}" for label in few], dtype=dtype)
        named = small(semi_supervised=True).fit(X, names)
        np.testing.assert_array_equal(named.components_, semi.components_)


@pytest.mark.slow
def test_pipeline_search_dataframe_and_pickle(digits):
    X, y, X_test, y_test = digits
    frame, names = pd.DataFrame(X).add_prefix("p"), pd.Series(y).astype(str)
    pipeline = make_pipeline(MinMaxScaler().set_output(transform="pandas"), small())
    search = GridSearchCV(pipeline, {"sdlclassifier__method": ["rec", "sdl-d"]}, cv=2)
    copy = pickle.loads(pickle.dumps(search.fit(frame, names)))
    assert copy.score(pd.DataFrame(X_test).add_prefix("p"), y_test.astype(str)) > 0.9


@pytest.mark.filterwarnings(
    "error", "ignore:The batch solver", "ignore:mu was not", "ignore:.*REC is kept"
)
@pytest.mark.parametrize("options", [{}, {"model": "bilinear"}, {"solver": "batch", "max_iter": 4}])
def test_blank_samples_tiny_classes_and_many_atoms_work(options):
    X = np.array([[0, 0, 0], [1, 0, 0], [2, 0.1, 0], [0, 1, 0], [0, 3, 0.1], [0, 0, 0]])
    y = ["blank", "x", "x", "y", "y", "blank"]
    assert small(n_components=20, **options).fit(X, y).predict(X).tolist() == y
    assert np.isfinite(small(**options).fit(0 * X, y).predict_proba(X)).all()


@pytest.mark.parametrize(
    ("options", "fit", "message"),
    [
        ({}, {"X": [[np.nan, 1], [0, 1]]}, "NaN"),
        ({}, {"y": [4, 4]}, "only one class, 4"),
        ({"semi_supervised": True}, {"y": [-1, -1]}, "unlabelled"),
        ({}, {"X_val": [[1, 0]]}, "together"),
        ({}, {"X_val": [[1, 0]], "y_val": [7]}, "label 7"),
        ({}, {"X_val": [[1, 0, 0]], "y_val": [1]}, "3 features"),
        ({"method": "sdl"}, {}, "'method' parameter"),
        ({"kappa": 0}, {}, "'kappa' parameter"),
        ({"mu": [0.5, 0.2]}, {}, "mu must be"),
        ({"mu": [0.5, 1.2]}, {}, "mu must be"),
        ({"n_components": 2.0}, {}, "'n_components' parameter"),
        ({"rescale": "no"}, {}, "'rescale' parameter"),
        ({"random_state": "x"}, {}, "'random_state' parameter"),
        ({"kappa": "0.1"}, {}, "must be a number above 0, not '0.1'"),
        ({"mu": []}, {}, "mu must be"),
        ({"preprocess": None}, {"X": [[1e29, 0], [0, 1e29]]}, "too large"),
        ({"preprocess": None}, {"X": [[1e-50, 0], [0, 1e-50]]}, "too small"),
    ],
)
def test_bad_input_is_named(options, fit, message):
    with pytest.raises(ValueError, match=message):
        small(**options).fit(**{"X": np.eye(2), "y": [0, 1]} | fit)


def test_arguments_may_be_numpy_scalars(digits):
    plain = {
        "n_components": 4,
        "kappa": 0.25,
        "method": "sdl-g",
        "rescale": False,
        "verbose": False,
    }
    scalars = {name: np.array([value])[0] for name, value in plain.items()}
    one, other = (small(**options).fit(*digits[:2]) for options in (plain, scalars))
    np.testing.assert_array_equal(one.coef_, other.coef_)


def test_too_few_steps_warn_and_verbose_shows_progress(digits, capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        small(max_iter=1, mu=1, verbose=1).fit(*digits[:2])
    assert "6/6" in capsys.readouterr().err


@pytest.mark.slow
def test_prediction_memory_does_not_grow_with_the_samples(digits):
    model, peaks = small().fit(*digits[:2]), []
    for copies in (10, 100):
        X = np.tile(digits[2], (copies, 1))
        tracemalloc.start()
        model.predict(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
