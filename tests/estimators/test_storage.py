import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import wavfile
from sklearn.exceptions import NotFittedError

from sdlrepro import (
    SDLClassifier,
    ShiftInvariantClassifier,
    ShiftInvariantRegressor,
    SparseCoding,
    load,
    save,
)
from sdlrepro.cli.predict import predict

# Written by earlier releases. These files must load in every later one: never regenerate them.
FIXTURES = Path(__file__).parent / "fixtures"
CLASSIFIER = FIXTURES / "classifier-v1.npz"


def test_version_1_files_load_and_give_their_stored_answers():
    expected = json.loads((FIXTURES / "expected-v1.json").read_text())
    model = load(CLASSIFIER)
    assert model.predict(expected["X"]).tolist() == expected["labels"]
    np.testing.assert_allclose(model.predict_proba(expected["X"]), expected["proba"], atol=1e-6)
    codes = load(FIXTURES / "coder-v1.npz").transform(expected["X"])
    np.testing.assert_allclose(codes, expected["codes"], atol=1e-6)


@pytest.mark.parametrize(
    "name",
    ["images", "series", "channels", "workflow-table", "workflow-images", "workflow-bytes"],
)
def test_version_2_files_give_their_stored_answers_and_can_be_saved_again(name, tmp_path):
    expected = json.loads((FIXTURES / "expected-v2.json").read_text())[f"{name}-v2"]
    save(original := load(FIXTURES / f"{name}-v2.npz"), tmp_path / "again.npz")
    X = np.array(expected["X"])
    for model in (original, load(tmp_path / "again.npz")):
        assert model.predict(X).tolist() == expected["labels"]
        np.testing.assert_allclose(model.predict_proba(X), expected["proba"], atol=1e-4)
        if "evidence" in expected:
            np.testing.assert_allclose(model.evidence(X[:1]), expected["evidence"], atol=1e-4)


EXPECTED_3 = json.loads((FIXTURES / "expected-v3.json").read_text())


def samples_of(expected):
    if "features" in expected:
        return pd.DataFrame(expected["X"], columns=expected["features"])
    if "columns" in expected:  # in another order than in training
        return [pd.DataFrame(x, columns=expected["columns"]).iloc[:, ::-1] for x in expected["X"]]
    if expected.get("files") == "wav":
        return [np.array(x) / 2**15 for x in expected["X"]]
    return np.array(expected["X"], np.uint8 if expected.get("files") == "png" else None)


@pytest.mark.parametrize("name", EXPECTED_3)
def test_version_3_files_give_their_stored_answers_and_can_be_saved_again(name, tmp_path):
    expected, X = EXPECTED_3[name], samples_of(EXPECTED_3[name])
    save(original := load(FIXTURES / f"{name}-v3.npz"), tmp_path / "again.npz")
    for model in (original, load(tmp_path / "again.npz")):
        if "codes" in expected:
            np.testing.assert_allclose(model.transform(X), expected["codes"], atol=1e-5)
            continue
        assert model.predict(X).tolist() == expected["labels"]
        np.testing.assert_allclose(model.predict_proba(X), expected["proba"], atol=1e-4)
        if "evidence" in expected:
            np.testing.assert_allclose(model.evidence(X[:1]), expected["evidence"], atol=1e-4)


def test_a_version_3_file_keeps_the_scale_of_each_channel():
    frames = samples_of(EXPECTED_3["workflow-logs-rec"])
    with pytest.raises(ValueError, match="in channel 'tilt', runs from"):
        load(FIXTURES / "workflow-logs-rec-v3.npz").predict([frames[0] + 100])


@pytest.mark.parametrize("name", [name for name, one in EXPECTED_3.items() if "files" in one])
def test_version_3_files_read_new_files_as_they_did(name, tmp_path, capsys):
    expected = EXPECTED_3[name]
    for number, x in enumerate(expected["X"]):
        path = tmp_path / f"{number}.{expected['files']}"
        if path.suffix == ".png":
            Image.fromarray(np.uint8(x)).save(path)
        elif path.suffix == ".wav":
            wavfile.write(path, 8000, np.int16(x))
        else:
            frame = pd.DataFrame(x, columns=expected["columns"])
            frame.assign(**{"Time (ms)": 20 * frame.index}).to_csv(path, index=False)
    predict([str(FIXTURES / f"{name}-v3.npz"), str(tmp_path), "--probabilities"])
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out)).filter(like="p_")
    np.testing.assert_allclose(printed, expected["printed"], atol=2e-4)


@pytest.mark.parametrize(
    "model",
    [
        SDLClassifier(np.int64(4), max_iter=8, mu=np.array([0.9, 1]), random_state=0),
        SDLClassifier(4, method="rec", model="bilinear", multiclass="softmax"),
        SDLClassifier(4, max_iter=8, multiclass="ovr", random_state=np.random.RandomState(0)),
        SparseCoding(4, 50.0, "log", tol=0.5),
        SparseCoding(4, 50.0, tol=0.5, positive=True, dtype="float32", sparse_output=True),
    ],
)
@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.slow
def test_round_trip_keeps_everything(model, as_frame, digits, tmp_path):
    X, y = digits[0], np.char.add("é", digits[1].astype(str))
    if as_frame:
        X, y = pd.DataFrame(X).add_prefix("p"), pd.Series(y, dtype=object)
    save(model.fit(X, y), tmp_path / "model")
    copy = load(tmp_path / "model")
    assert vars(copy).keys() == vars(model).keys()
    for name, value in vars(model).items():
        if not isinstance(value, np.random.RandomState):
            np.testing.assert_array_equal(getattr(copy, name), value)
    assert copy.score(X, y) == model.score(X, y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 5}, "version 5 is newer"),
        ({"format_version": None}, "not an sdlrepro model"),
        ({"coef_": None}, "'coef_' is missing"),
        ({"coef_": np.zeros((3, 1, 99))}, "coef_ has shape"),
        ({"intercept_": np.full((3, 1), np.nan)}, "finite"),
        ({"lambda0_": np.zeros(3)}, "lambda0_"),
        ({"header": "[]"}, "damaged"),
        ({"classes_": np.array([{}, {}, {}])}, "pickle"),
    ],
)
def test_a_wrong_file_is_named(change, message, tmp_path):
    arrays = dict(np.load(CLASSIFIER)) | change
    np.savez(tmp_path / "m.npz", **{k: v for k, v in arrays.items() if v is not None})
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m.npz")


@given(data=st.data())
@pytest.mark.slow
def test_damage_is_refused_or_harmless(data, tmp_path_factory):
    content, path = bytearray(CLASSIFIER.read_bytes()), tmp_path_factory.mktemp("m") / "m.npz"
    position = data.draw(st.integers(0, len(content) - 1))
    path.write_bytes(content[:position])
    with pytest.raises(ValueError, match="truncated"):
        load(path)
    content[position] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        damaged = load(path)
    except ValueError as error:
        assert str(path) in str(error)
    else:
        np.testing.assert_equal(vars(damaged), vars(load(CLASSIFIER)))


def test_an_unfitted_model_does_not_overwrite_a_file(tmp_path):
    (tmp_path / "m.npz").write_text("precious")
    with pytest.raises(NotFittedError):
        save(SDLClassifier(), tmp_path / "m.npz")
    assert (tmp_path / "m.npz").read_text() == "precious"


def test_a_saved_classifier_remembers_its_range_and_numeric_headers(digits, tmp_path):
    frame = pd.DataFrame(digits[0], columns=400.5 + np.arange(64))
    save(SDLClassifier(4, method="rec", random_state=0).fit(frame, digits[1]), tmp_path / "m.npz")
    model = load(tmp_path / "m.npz")
    assert model.input_scale_[:2].tolist() == [0, 16]
    assert model.input_columns_[[0, -1]].tolist() == ["400.5", "463.5"]


def test_loading_and_predicting_import_neither_snakemake_nor_matplotlib(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 30))
    np.save(tmp_path / "new.npy", X[:2])
    for kind in (ShiftInvariantClassifier, ShiftInvariantRegressor, SDLClassifier):
        save(kind(4, max_iter=2).fit(X, np.arange(20) % 2), tmp_path / f"{kind.__name__}.npz")
    script = """
import pathlib, sys, numpy, sdlrepro
from sdlrepro.cli import main
for file in pathlib.Path().glob("*.npz"):
    assert len(sdlrepro.load(file).predict(numpy.load("new.npy"))) == 2
sys.argv[1:] = "predict", "ShiftInvariantClassifier.npz", "new.npy"
assert not main()
assert not {"snakemake", "matplotlib"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
