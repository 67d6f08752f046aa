"""What SRC, LC-KSVD and FDDL share: scikit-learn's interface, any scale, and model files."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import FDDLClassifier, LCKSVDClassifier, SRCClassifier, load, save
from sdlrepro.cli.predict import predict

RIVALS = [
    SRCClassifier(),
    LCKSVDClassifier(random_state=0),
    FDDLClassifier(random_state=0),
    FDDLClassifier(rule="global", random_state=0),
]


@pytest.fixture(params=RIVALS, ids=["SRC", "LC-KSVD", "FDDL", "FDDL global"])
def model(request):
    return clone(request.param)


@pytest.mark.slow
@parametrize_with_checks(RIVALS[:3])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_defaults_do_well_in_any_unit_and_on_an_offset(model, digits):
    X, y, X_test, y_test = digits
    labels = model.fit(X.astype(np.uint8), y).predict(X_test)
    assert (labels == y_test).mean() > 0.94
    assert 0.8 < model.predict_proba(X_test).max(axis=1).mean() < 0.999
    for unit in (2.0**-600, 2.0**40):
        np.testing.assert_array_equal(model.fit(X * unit, y).predict(X_test * unit), labels)
    assert model.fit(X + 1e4, y).score(X_test + 1e4, y_test) > 0.93
    with pytest.raises(ValueError, match="large offset"):
        model.fit(X + 1e8, y)
    model.set_params(preprocess="center-normalize")
    assert model.fit(X + 1e8, y).score(X_test + 1e8, y_test) > 0.94


@pytest.mark.slow
@pytest.mark.parametrize(("n_classes", "distance"), [(2, 0), (2, 0.3), (5, 0.5), (5, 1)])
def test_probabilities_are_as_sure_as_they_are_right(model, n_classes, distance):
    """Gaussian classes that overlap fully, much or little; the mean gap over four draws."""
    rng, gaps, y = np.random.default_rng(0), [], np.arange(700) % n_classes
    for _ in range(4):
        X = 3 + rng.normal(0, distance, (n_classes, 12))[y] + rng.normal(size=(700, 12))
        probabilities = model.fit(X[:200], y[:200]).predict_proba(X[200:])
        gaps.append(probabilities.max(axis=1) - (probabilities.argmax(axis=1) == y[200:]))
    assert abs(np.mean(gaps)) < 0.045


@pytest.mark.parametrize("n_features", [2, 20])
@pytest.mark.parametrize("kind", [SRCClassifier, LCKSVDClassifier, FDDLClassifier])
def test_classes_that_differ_only_in_sign_are_told_apart(kind, n_features):
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, n_features)) + 4 * y[:, None] - 2
    model = kind() if kind is SRCClassifier else kind(random_state=0)
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


@pytest.mark.slow
def test_defaults_adapt_to_faint_classes_under_strong_lighting(model):
    """As faces do, the classes share a few strong directions. Only long codes see past them."""
    rng, y = np.random.default_rng(0), np.arange(600) % 10
    lighting = rng.normal(size=(600, 12)) @ rng.normal(size=(12, 100))
    X = lighting + 0.5 * rng.normal(size=(10, 100))[y] + rng.normal(0, 0.1, (600, 100))
    usual = clone(model).set_params(validate=False).fit(X[:200], y[:200]).score(X[200:], y[200:])
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > usual + 0.3


def test_what_is_given_is_not_chosen_anew():
    y = np.arange(100) % 2
    X = np.random.default_rng(0).normal(size=(100, 20)) + 4 * y[:, None] - 2
    src = SRCClassifier(0.3, positive=False).fit(X, y)
    fddl = FDDLClassifier(8, 0.3, rule="global", mean_weight=0).fit(X, y)
    assert (src.kappa_, src.positive_) == (0.3, False)
    assert (fddl.gamma_, fddl.rule_, fddl.mean_weight_) == (0.3, "global", 0)


def test_one_sample_of_each_class_is_enough(model):
    assert model.fit(np.eye(3), [0, 1, 2]).predict_proba(np.eye(3)).diagonal().min() > 0.9


def test_blanks_copies_and_a_class_of_one_do_no_harm(model, digits):
    X, y, X_test, y_test = digits
    X = np.vstack([X, X[:50], np.zeros((22, 64)), np.eye(64)[:1]])
    model.fit(X, np.r_[y, y[:50], y[:20], 0, 0, 1])
    assert model.score(X_test, y_test) > 0.94 and model.predict(X[-1:]) == 1
    assert np.isfinite(model.predict_proba(np.zeros((1, 64)))).all()
    assert np.isfinite(model.fit(np.zeros((4, 3)), [0, 0, 1, 1]).predict_proba(np.eye(3))).all()


def test_threads_and_later_arguments_change_nothing(model, digits):
    X, y = digits[:2]
    scores = model.fit(X, y).decision_function(X)
    model.set_params(n_jobs=2).fit(X, y)
    model.set_params(**{name: "spoilt" for name in model.get_params() if name != "n_jobs"})
    np.testing.assert_array_equal(model.decision_function(X), scores)


def test_a_saved_model_gives_the_same_answers(model, digits, tmp_path, capsys):
    X, y, X_test, _ = digits
    X, X_test = (pd.DataFrame(part).add_prefix("pixel") for part in (X, X_test))
    save(model.fit(X, pd.Series(y).map("digit {}".format)), file := tmp_path / "model.npz")
    loaded = load(file)
    assert loaded.get_params() == model.get_params() and vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(loaded.predict_proba(X_test), model.predict_proba(X_test))
    X_test.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    assert predict([str(file), str(tmp_path / "new.csv")]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.split(",")[1] for line in lines] == model.predict(X_test).tolist()


def test_a_damaged_file_is_refused(model, digits, tmp_path):
    save(model.fit(digits[0][:60], digits[1][:60]), file := tmp_path / "model.npz")
    arrays = dict(np.load(file))
    damages = [{"atom_classes_": arrays["atom_classes_"][::-1]}]
    for name in arrays.keys() - {"header", "format_version"}:
        damages.append({name: arrays[name][None]})
        if arrays[name].dtype.kind == "f":
            damages.append({name: arrays[name] * np.nan})
    for damage in damages:
        np.savez(file, **arrays | damage)
        with pytest.raises(ValueError, match="damaged model file"):
            load(file)


def test_a_refused_fit_names_the_cause_and_leaves_the_model(model, digits):
    X, y, X_test, _ = digits
    labels = model.fit(X, y).predict(X_test)
    filled = X[:, :40].copy()
    filled[3, 5] = 9.97e36
    for samples, classes, cause in [
        (filled, y, r"X\[3, 5\]"),
        (np.ma.masked_equal(X, 16), y, "masked"),
        (X[:, :40], y * 0, "only one class"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(samples, classes)
    np.testing.assert_array_equal(model.predict(X_test), labels)
    for name in model.get_params().keys() - {"n_jobs"}:
        with pytest.raises(ValueError, match=f"invalid '{name}'"):
            clone(model).set_params(**{name: -1}).fit(X, y)


@pytest.mark.parametrize("kind", [LCKSVDClassifier, FDDLClassifier])
def test_too_many_atoms_are_refused(kind):
    X = np.random.default_rng(0).normal(size=(9000, 2))
    with pytest.raises(ValueError, match="Lower atoms_per_class"):
        kind().fit(X, np.arange(9000) % 300)


def test_copies_and_replicates_of_noise_give_no_confidence():
    rng = np.random.default_rng(0)
    (X, X_test), y = rng.normal(size=(2, 60, 30)), np.arange(60) % 2
    X, y, groups = (np.repeat(part, 3, axis=0) for part in (X, y, np.arange(60)))
    replicates = X + 0.01 * rng.normal(size=X.shape)

    def confidence(X, groups):
        return SRCClassifier().fit(X, y, groups=groups).predict_proba(X_test).max(axis=1).mean()

    assert max(confidence(X, None), confidence(replicates, groups)) < 0.65
    assert confidence(replicates, None) > max(confidence(replicates, groups), 0.5)
