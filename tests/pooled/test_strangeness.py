"""`novelty`, and all that shows it unasked."""

import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdlrepro import ShiftInvariantClassifier, ShiftInvariantRegressor, load, save
from sdlrepro.cli.predict import predict
from sdlrepro.estimators.workflow_model import wrapped

PITCHES = {"low": 0.2, "middle": 0.5, "high": 0.9}


def tones(labels, seed, length=64):
    rng, pitches = np.random.default_rng(seed), np.array([[PITCHES[x]] for x in labels])
    turns = pitches * rng.uniform(0.9, 1.1, pitches.shape) * np.arange(length)
    return np.sin(turns + rng.uniform(0, 7, pitches.shape)) + rng.normal(0, 0.1, turns.shape)


def hiss(n_samples, length=64):
    return np.random.default_rng(0).normal(0, 0.7, (n_samples, length))


@pytest.fixture(scope="module")
def model():
    y = ["low", "high"] * 50
    return ShiftInvariantClassifier(32, random_state=0).fit(tones(y, 0), y)


def test_ordinary_samples_have_even_shares_and_no_warning(model):
    verdicts = model.verdicts(X := tones(["low", "high"] * 200, 1))
    assert 0.4 < verdicts.novelty.mean() < 0.6 and np.mean(verdicts.novelty > 0.95) < 0.11
    assert verdicts.is_far.mean() < 0.01
    np.testing.assert_array_equal(verdicts.outputs, model.predict_proba(X))
    with warnings.catch_warnings(action="error"):
        model.predict(X[:10])


def test_a_new_class_hiss_and_silence_are_novel(model, tmp_path):
    X = np.r_[tones(["middle"] * 5, 1), hiss(5), np.zeros((1, 64))]
    assert model.novelty(X).min() > 0.95
    save(model, tmp_path / "model.npz")
    mixed = np.r_[tones(["low"] * 9, 2), X]
    np.testing.assert_array_equal(load(tmp_path / "model.npz").novelty(mixed), model.novelty(mixed))


def test_predict_warns_of_a_far_sample(model):
    with pytest.warns(UserWarning, match=r"X\[1\] and 1 more are unlike all"):
        assert model.predict(np.r_[tones(["low"], 1), hiss(2)])[0] == "low"


@pytest.mark.slow
def test_with_groups_the_shares_hold_for_new_groups():
    rng, groups, y = np.random.default_rng(0), np.arange(400) // 4, ["low", "high"] * 200
    X = tones(y, 0) + rng.normal(0, 0.5, (100, 64))[groups]  # each sensor adds its own pattern
    model = ShiftInvariantClassifier(32, random_state=0)
    assert np.mean(model.fit(X[:160], y[:160], groups=groups[:160]).novelty(X[160:]) > 0.95) < 0.12


@pytest.mark.slow
def test_a_regressor_knows_what_is_new_in_any_unit():
    X, y = tones(["low", "middle"] * 40, 0), np.tile([1.0, 2.0], 40)
    model, other = (ShiftInvariantRegressor(32, random_state=0).fit(X, x) for x in (y, 1e6 * y))
    novelty = model.novelty(new := tones(["low", "middle"] * 50, 1))
    assert 0.35 < novelty.mean() < 0.65 and model.novelty(hiss(5)).min() > 0.95
    np.testing.assert_allclose(other.novelty(new), novelty, atol=0.03)
    assert model.scan(new.ravel(), 640).columns[-1] == "novelty"


def test_scans_and_events_show_an_unknown_stretch(model):
    recording = np.r_[tones(["low"], 1, 400)[0], hiss(1, 300)[0], tones(["high"], 2, 400)[0]]
    windows = model.scan(recording, 100)
    assert windows.columns[-1] == "novelty" and windows.novelty[4:7].min() > 0.95
    events = model.events(recording, background="low")
    assert events.label.tolist() == ["unknown", "high"]
    assert events.start.tolist() == pytest.approx([400, 700], abs=40)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_the_command_adds_a_column_and_names_far_files(
    model, tmp_path, monkeypatch, capfd, caplog, is_wrapped
):
    monkeypatch.chdir(tmp_path)
    schema = model.schema_.__class__(**vars(model.schema_) | {"classes": ["high", "low"]})
    save(wrapped([model, model], schema) if is_wrapped else model, "model.npz")
    np.save("usual.npy", tones(["low"], 1))
    np.save("hiss.npy", hiss(1))
    assert predict(["model.npz", "usual.npy", "hiss.npy"]) == 0
    rows = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert rows.columns[-1] == "novelty" and rows.novelty[0] < 0.95 < rows.novelty[1]
    assert "hiss.npy" in caplog.text and "usual.npy" not in caplog.text


def test_an_older_model_asks_to_be_trained_again():
    models = map(load, sorted(Path(__file__).parents[1].glob("estimators/fixtures/*.npz")))
    older = [model for model in models if isinstance(model, ShiftInvariantClassifier)]
    assert older
    for model in older:
        X = np.random.default_rng(0).random((2, model.n_features_in_))
        assert len(model.predict(X)) == 2
        with pytest.raises(ValueError, match="trained again"):
            model.novelty(X)
