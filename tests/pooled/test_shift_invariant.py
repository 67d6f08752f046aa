import pickle
import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import (
    ShiftInvariantClassifier,
    ShiftInvariantFeatures,
    load,
    plot_atoms,
    plot_evidence,
    save,
)

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def small(**options):
    return ShiftInvariantClassifier(**{"n_components": 16, "random_state": 0} | options)


def planted(shape, n, seed, places=(0, 1), n_classes=3):
    """Noise with one class's pattern somewhere in it, and the middle of each pattern."""
    rng, spatial = np.random.default_rng(seed), np.array(shape[:2])
    sides = np.minimum(spatial, 16 if min(shape[:2]) == 1 or len(shape) == 1 else 6)
    patterns = np.random.default_rng(0).choice([-1, 1], size=(n_classes, *sides, *shape[2:]))
    X, y = 0.1 * rng.normal(size=(n, *shape)), np.arange(n) % n_classes
    corners = np.int_(rng.uniform(*places, size=(n, len(sides))) * (spatial - sides))
    for x, label, corner in zip(X, y, corners, strict=True):
        x[tuple(map(slice, corner, corner + sides))] += patterns[label]
    return X, y, corners + sides / 2


@parametrize_with_checks(
    [small(), small(max_iter=3), ShiftInvariantFeatures(16, random_state=0)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "the folds are random"
    },
)
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    if check.func.__name__ == "check_class_weight_classifiers" and estimator.max_iter:
        pytest.skip("it sets max_iter itself, and so would repeat the other classifier's check")
    check(estimator)


@pytest.mark.parametrize("shape", [(120,), (18, 25), (20, 16, 3), (1, 90, 2), (90, 1, 2)])
@pytest.mark.slow
def test_patterns_are_found_where_none_was_in_training(shape, tmp_path):
    (X, y, _), (X_test, y_test, middles) = (
        planted(shape, 30, 1, (0, 0.3)),
        planted(shape, 45, 2, (0.6, 1)),
    )
    model = ShiftInvariantClassifier(random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.95
    assert [atoms.ndim for atoms in model.components_] == [1 + len(shape)] * len(model.patch_sizes_)

    evidence = model.evidence(X_test).reshape(45, *shape[:2])
    peaks = np.transpose(np.unravel_index(evidence.reshape(45, -1).argmax(axis=1), shape[:2]))
    assert np.median(np.abs(peaks - middles).max(axis=1)) <= (
        8 if len(shape) == 1 or 1 in shape else 3
    )
    ax = plot_evidence(model, X_test[0], 1)
    np.testing.assert_array_equal(
        ax.images[-1].get_array().ravel(), model.evidence(X_test[:1], 1).ravel()
    )
    figure = plot_atoms(model)
    assert len(figure.axes) == 6 * 3
    figure.savefig(tmp_path / "atoms.png")
    matplotlib.pyplot.close("all")


def test_with_one_window_a_shift_changes_nothing_and_with_more_it_counts():
    X, y, _ = planted((10, 10), 30, 1)
    here, there = (
        np.pad(X, [(0, 0), (9 + a, 16 - a), (9 + b, 20 - b)]) for a, b in [(0, 0), (7, 11)]
    )
    one, four = (small(n_windows=n, patch_sizes=[5, 9]).fit(here, y) for n in (1, 4))
    np.testing.assert_allclose(one.transform(there), one.transform(here), atol=1e-5)
    assert np.abs(four.transform(there) - four.transform(here)).max() > 0.05


def test_windows_are_chosen_where_the_place_is_the_class():
    left, right = (planted((120,), 20, 1, places, 1)[0] for places in [(0.2, 0.3), (0.7, 0.8)])
    X, y = np.vstack([left, right]), np.repeat(["left", "right"], 20)
    model = small(patch_sizes=9).fit(X[::2], y[::2])
    assert model.n_windows_ > 1 and model.score(X[1::2], y[1::2]) == 1


def test_a_channels_level_alone_can_be_the_class():
    X, y = np.random.default_rng(0).normal(size=(60, 8, 8, 3)), np.arange(60) % 3
    X += 2 * np.eye(3)[y][:, None, None]
    assert small().fit(X[:30], y[:30]).score(X[30:], y[30:]) == 1


@pytest.mark.slow
def test_supervision_moves_the_atoms_and_helps_a_small_dictionary():
    digits = load_digits()
    X, y, losses, atoms = digits.images, digits.target, {}, {}
    for supervised in (False, True):
        model = small(n_components=4, patch_sizes=4, n_windows=2, supervised=supervised)
        losses[supervised] = log_loss(y[1::2], model.fit(X[::2], y[::2]).predict_proba(X[1::2]))
        atoms[supervised] = model.components_[0]
        assert (len(model.loss_curve_) > 0) == supervised
    assert losses[True] < 0.9 * losses[False]
    assert model.loss_curve_[-50:].mean() < model.loss_curve_[:10].mean()
    shuffled = model.set_params(supervised=False).fit(X[::2], np.roll(y[::2], 1))
    assert np.abs(atoms[True] - atoms[False]).max() > 0.1
    np.testing.assert_array_equal(shuffled.components_[0], atoms[False])


@pytest.fixture(scope="module")
def colour():
    X, y, _ = planted((12, 15, 3), 300, 1)
    X = np.int_(20 * X + 100).clip(0, 255).astype(np.uint8)
    return X, y, small(max_iter=20).fit(X, y)


@pytest.mark.parametrize("unit", [1e-200, 1e25, 1 / 255, [1, 1e3, 1e-3]])
@pytest.mark.slow
def test_the_unit_does_not_matter(colour, unit):
    X, y, model = colour
    X_other = X * np.array(unit, float)
    other = small(max_iter=20).fit(X_other, y)
    np.testing.assert_allclose(
        other.decision_function(X_other), model.decision_function(X), atol=1e-4
    )


@pytest.mark.parametrize("zero", [-100, 1e6])
def test_images_need_not_have_black_at_zero(colour, zero):
    X, y, _ = colour
    assert (
        small(supervised=False)
        .fit(X[:90] + float(zero), y[:90])
        .score(X[90:] + float(zero), y[90:])
        > 0.98
    )


@pytest.mark.parametrize("kind", [ShiftInvariantFeatures, ShiftInvariantClassifier])
def test_the_features_can_be_standardised_for_a_regression(kind, tmp_path):
    # Smooth spectra leave many atoms unused in most windows, until a new one has a little noise.
    rng = np.random.default_rng(0)
    y, others = rng.uniform(1, 2, (2, 90))
    bands = np.exp(-(((np.arange(100) - np.array([[30], [60]])) / 12) ** 2))
    X = np.c_[y, others] @ bands + (np.arange(90) >= 60)[:, None] * rng.normal(0, 0.002, (90, 100))
    save(kind(32, random_state=0).fit(X[:60], y[:60] > 1.5), tmp_path / "model.npz")
    features = load(tmp_path / "model.npz").transform(X)
    regression = make_pipeline(StandardScaler(), RidgeCV()).fit(features[:60], y[:60])
    assert regression.score(features[60:], y[60:]) > 0.95


def test_threads_flat_rows_and_progress_bars_change_nothing(colour, capsys):
    X, y, model = colour
    flat = pd.DataFrame(X.reshape(len(X), -1))
    other = small(max_iter=20, n_jobs=3, input_shape=(12, 15, 3), verbose=1).fit(flat, y)
    assert "supervising" in capsys.readouterr().err
    for method in ("predict_proba", "transform", "evidence"):
        np.testing.assert_array_equal(getattr(other, method)(flat), getattr(model, method)(X))
    assert model.transform(X).shape[1] == len(model.get_feature_names_out())


def test_files_and_pickles_keep_the_model_whatever_is_set_afterwards(colour, tmp_path):
    X, _, model = colour
    changed = pickle.loads(pickle.dumps(model)).set_params(n_components=3, kappa=1, n_windows=2)
    save(changed, tmp_path / "model.npz")
    copy = load(tmp_path / "model.npz")
    assert copy.get_params() == model.get_params() and copy.input_shape_ == (12, 15, 3)
    for method in ("predict", "predict_proba", "transform", "evidence"):
        np.testing.assert_array_equal(getattr(copy, method)(X), getattr(model, method)(X))

    arrays = dict(np.load(tmp_path / "model.npz"))
    for name in arrays.keys() - {"header", "format_version", "classes_", "loss_curve_", "n_iter_"}:
        is_float = arrays[name].dtype.kind == "f" and arrays[name].size
        for damaged in [np.append(arrays[name], 2)] + [np.full(arrays[name].shape, np.nan)] * bool(
            is_float
        ):
            np.savez(tmp_path / "damaged.npz", **arrays | {name: damaged})
            with pytest.raises(ValueError, match="damaged model file"):
                load(tmp_path / "damaged.npz")


def test_many_classes_with_few_samples_each():
    X, y, _ = planted((60,), 300, 1, n_classes=60)
    names = np.array([f"class {number}" for number in range(60)])
    model = small(n_components=64, max_iter=10).fit(X[:181], names[y[:181]])
    assert model.score(X[181:], names[y[181:]]) > 0.9


@pytest.mark.parametrize(
    "X", [np.zeros((4, 6, 6)), np.ones((4, 1)), np.eye(4), np.eye(4)[:, :, None]]
)
@pytest.mark.parametrize("y", [[0, 1, 2, 3], [0, 0, 0, 1]])
def test_blank_inputs_and_lone_samples_give_probabilities(X, y):
    model = small().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(1e29 * X + 1).sum(axis=1), 1)


def test_memory_does_not_grow_with_the_patches(colour):
    X, _, model = colour
    peaks = []
    for many in (np.tile(X, (n, 1, 1, 1)) for n in (2, 20)):
        tracemalloc.start()
        model.predict(many)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 18 * X.nbytes / 4  # only the results grow


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"input_shape": (5, 5)}, np.ones((4, 24)), r"shape \(24,\), but input_shape is \(5, 5\)"),
        ({"input_shape": (1, 9, 2)}, np.ones((4, 2, 9)), r"shape \(2, 9\), but input_shape"),
        ({"input_shape": (1, 1, 1, 9)}, np.ones((4, 9)), "input_shape must be"),
        ({"patch_sizes": [3, 30]}, np.ones((4, 9)), "patch_sizes has 30"),
        ({"patch_sizes": []}, np.ones((4, 9)), "patch_sizes must be"),
        ({"n_windows": 9}, np.ones((4, 9, 9)), "at most 8 for images"),
        ({"kappa": 2}, np.ones((4, 9)), "kappa must be a number between 0 and 2"),
        ({"kind": "image"}, np.ones((4, 3, 300, 300)), "Channels go on the last axis"),
        ({}, np.ones((4, 3, 32, 32)), "channels first.*kind='image'"),
        ({}, np.ones((4, 1, 28, 28)), "channels first.*kind='series'"),
        ({}, ["a.wav", "b.wav"] * 2, "X holds 'a.wav', and no values"),
        ({}, np.ones((4, 2, 2, 2, 2)), "A sample must be"),
        ({}, [np.ones((20, 20)), np.ones((20, 21))] * 2, r"\(20, 20\) and \(20, 21\)"),
        (
            {"kind": "series"},
            [np.ones((90, 2)), np.ones((90, 3))] * 2,
            r"X\[1\] has shape \(90, 3\)",
        ),
        ({"kind": "sound"}, np.ones((4, 9)), "kind"),
        ({}, [np.ones(5), np.ones(6), [], np.ones(6)], r"X\[2\] has no values"),
        ({}, np.full((4, 9), np.inf), "infinity"),
        ({}, np.full((4, 3, 3), np.nan), "NaN"),
    ],
)
def test_bad_input_is_named_and_leaves_the_old_model(colour, options, X, message):
    model = pickle.loads(pickle.dumps(colour[2]))
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X, [5, 6, 5, 6])
    np.testing.assert_array_equal(model.predict(colour[0]), colour[1])


def test_a_transposed_image_and_an_unknown_label_are_refused(colour):
    X, _, model = colour
    with pytest.raises(ValueError, match=r"\(15, 12, 3\), but the model takes images of 12×15"):
        model.predict(X.transpose(0, 2, 1, 3))
    with pytest.raises(ValueError, match="label 7"):
        model.evidence(X, 7)
