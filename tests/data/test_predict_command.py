"""`sdlrepro predict`, and the workflow's models in Python."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.calibration import CalibrationDisplay
from sklearn.inspection import permutation_importance
from sklearn.metrics import ConfusionMatrixDisplay, get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from sdlrepro import SDLClassifier, ShiftInvariantClassifier, load, save
from sdlrepro.cli.predict import predict
from sdlrepro.data.own import load_path
from sdlrepro.estimators.workflow_model import WorkflowModel

RNG = np.random.default_rng(0)
Y = np.array(["down", "up"])[np.arange(40) % 2]
X = np.where(Y == "up", 1, -1)[:, None] * np.linspace(-1, 1, 32) + RNG.normal(0, 0.2, (40, 32))


def trained(folder, X, **options):
    """As the workflow does it."""
    np.savez(folder / "train.npz", X=X, y=Y)
    data = load_path(folder / "train.npz", 0.25, 0, **options)
    voter = SDLClassifier(
        4, method="rec", preprocess="center-normalize", rec_iter=5, random_state=0
    )
    save(WorkflowModel([voter.fit(data.X_train, data.y_train)], data.schema), folder / "m.npz")
    return folder / "m.npz"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("model"), X)


@pytest.fixture
def classify(capsys):
    def classify(*arguments):
        assert predict(list(map(str, arguments))) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return classify


def test_a_model_works_in_scikit_learns_tools(path):
    model, y = load(path), np.r_[Y[1:9], Y[8:]]
    up = model.predict_proba(X)[:, 1]
    assert get_scorer("accuracy")(model, X, y) == model.score(X, y) == 0.8
    assert get_scorer("roc_auc")(model, X, y) == roc_auc_score(y, up) > 0.7
    assert get_scorer("neg_log_loss")(model, X, y) == pytest.approx(-log_loss(y, up))
    importance = permutation_importance(model, X, Y, scoring="neg_log_loss", n_repeats=1)
    assert importance.importances_mean.sum() > 0
    shown = ConfusionMatrixDisplay.from_estimator(model, X, y, ax=Figure().subplots())
    assert shown.confusion_matrix.tolist() == [[16, 4], [4, 16]]
    assert len(CalibrationDisplay.from_estimator(model, X, y, ax=Figure().subplots()).y_prob) == 40
    with pytest.raises(TypeError, match="cannot be fitted again"):
        cross_val_score(model, X, y, error_score="raise")


def test_a_model_of_rows_refuses_missing_values(path):
    masked = np.ma.masked_greater(X, 1)
    for given in (masked, list(masked), masked.filled(np.nan), masked.filled(9.97e36)):
        with pytest.raises(ValueError, match=r"X\[0\] holds NaN, or another missing value"):
            load(path).predict(given)


def test_series_on_an_offset(tmp_path, classify):
    model = trained(tmp_path, X + 1e8)
    np.savetxt(tmp_path / "new.csv", X + 1e8, delimiter=",")
    assert load(model).score(X + 1e8, Y) == 1
    save(load(model).estimators_[0], tmp_path / "plain.npz")
    for new in (tmp_path / "train.npz", tmp_path / "new.csv"):
        assert classify(model, new)["label"].tolist() == Y.tolist()
        assert classify(tmp_path / "plain.npz", new)["label"].tolist() == [0, 1] * 20


def test_any_voter_takes_series_of_any_length_with_gaps(tmp_path):
    both = np.stack([X, X[:, ::-1]], axis=1)  # channels first
    model = load(trained(tmp_path, both))
    expected = model.predict_proba(both)
    for given in (both.swapaxes(1, 2), both.reshape(40, -1), list(both)):
        np.testing.assert_array_equal(model.predict_proba(given), expected)
    ragged = [np.ma.masked_greater(x[:, :: 1 + n % 3], 1) for n, x in enumerate(both)]
    assert model.score(ragged, Y) == 1
    np.testing.assert_allclose(model.predict_proba(ragged[2:3]), model.predict_proba(ragged)[2:3])


@pytest.mark.parametrize("write", [np.save, lambda path, x: np.savetxt(f"{path}.csv", x)])
def test_a_long_recording_is_classified_in_windows(path, tmp_path, classify, write):
    recording = np.r_[X[:4].ravel(), [np.nan] * 32, X[0], 0]
    write(tmp_path / "long", recording)
    found = classify(path, "--step", 16, tmp_path)
    assert found.columns.tolist() == [
        "input",
        "start",
        "stop",
        "label",
        "probability",
        "p_down",
        "p_up",
    ]
    assert (found["start"].tolist(), found["stop"].max()) == ([*range(0, 161, 16)], 192)
    assert found["label"][::2].fillna("").tolist() == [*Y[:4], "", "down"]
    np.testing.assert_allclose(
        found["p_up"][:8:2], load(path).predict_proba(X[:4])[:, 1], atol=1e-4
    )
    np.testing.assert_allclose(load(path).scan(recording, 16)["p_up"], found["p_up"], atol=1e-4)
    write(tmp_path / "long", X[0, :9])
    with pytest.raises(SystemExit, match=r"long.*has 9 steps, but a window has 32"):
        classify(path, "--step", 16, tmp_path)


def run(path, tmp_path, unbuffered, **options):
    np.save(tmp_path / "many.npy", np.tile(X, (100, 1)))
    command = [sys.executable, "-m", "sdlrepro", "predict", path, tmp_path / "many.npy"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_does_not_fit_is_an_error(path, tmp_path, unbuffered):
    resource = pytest.importorskip("resource")
    with (tmp_path / "out.csv").open("w") as out:
        process = run(
            *(path, tmp_path, unbuffered),
            stdout=out,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        )
        said = process.communicate()[1]
    assert (process.returncode, said) == (1, "The predictions cannot be written: File too large\n")


@pytest.mark.slow
def test_a_closed_pipe_ends_the_command_quietly(path, tmp_path):
    process = run(path, tmp_path, "", stdout=subprocess.PIPE)
    assert process.stdout.readline() == "input,label,probability\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_each_class_can_have_its_probability(path, classify):
    found = classify(path, path.with_name("train.npz"), "--probabilities")
    assert found.columns.tolist() == ["input", "label", "probability", "p_down", "p_up"]
    np.testing.assert_allclose(found[["p_down", "p_up"]], load(path).predict_proba(X), atol=1e-4)


def test_a_saved_model_knows_its_wavelengths_and_its_scale(tmp_path, classify):
    frame = pd.DataFrame(X, columns=np.arange(400.0, 432))
    model = SDLClassifier(4, method="rec", preprocess=None, rec_iter=5, random_state=0)
    save(model.fit(frame, Y), tmp_path / "m.npz")
    frame.rename(columns=int).iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    assert classify(tmp_path / "m.npz", tmp_path / "new.csv")["label"].tolist() == Y.tolist()
    np.save(tmp_path / "new.npy", X / 255)
    with pytest.raises(SystemExit, match="but the training samples from"):
        classify(tmp_path / "m.npz", tmp_path / "new.npy")


def test_one_spike_does_not_condemn_a_recording(path):
    recording = X.ravel().copy()
    recording[70] = 9.97e36
    assert load(path).scan(recording, 32)["label"].tolist() == Y.tolist()


@pytest.mark.slow
def test_from_a_folder_of_recordings_to_an_explained_prediction(tmp_path, classify):
    series = [np.c_[x, 1e5 + 1e3 * x[::-1]][: 32 - n % 5] for n, x in enumerate(X)]
    series[0][4] = np.nan
    frames = [pd.DataFrame(x, columns=["tilt", "pressure"]) for x in series]
    for n, frame in enumerate(frames):
        (tmp_path / f"own/{Y[n]}").mkdir(parents=True, exist_ok=True)
        frame.to_csv(tmp_path / f"own/{Y[n]}/{n:02}.csv", index=False)
    data = load_path(tmp_path / "own", 0.25, 0, standardize=True)
    voter = ShiftInvariantClassifier(8, kind="series", random_state=0)
    voter.fit(data.train, data.y_train)
    save(model := WorkflowModel([voter], data.schema), tmp_path / "m.npz")

    found = classify(tmp_path / "m.npz", tmp_path / "own", "--probabilities")
    assert found["label"].tolist() == sorted(Y)
    alone = [model.predict_proba([frame.iloc[:, ::-1]])[0, 1] for frame in frames[:6:2]]
    np.testing.assert_allclose(found["p_up"][:3], alone, atol=1e-4)
    expected = voter.explain((np.float32(series[1]) - data.schema.centres) / data.schema.spreads, 0)
    pd.testing.assert_frame_equal(model.explain(frames[1], "down"), expected)
    assert model.evidence([series[1]]).shape == (1, 31)
    windows = model.scan(np.vstack(series[::5]).T, 32, window=32)
    assert windows["label"].tolist() == Y[::5].tolist()


@pytest.mark.slow
def test_a_saved_model_of_series_reads_files(tmp_path, classify):
    both = np.stack([X, X[:, ::-1]], axis=1)
    for given in (both, X):
        model = ShiftInvariantClassifier(8, random_state=0).fit(given, Y)
        save(model, tmp_path / "m.npz")
        np.savez(tmp_path / "all.npz", given)
        np.savetxt(tmp_path / "short.csv", given[0].T[:25], delimiter=",")
        found = classify(*(tmp_path / name for name in ("m.npz", "all.npz", "short.csv")))
        expected = model.predict_proba([*given, given[0][..., :25]]).max(axis=1)
        np.testing.assert_allclose(found["probability"], expected, atol=1e-4)
    pd.DataFrame(X).add_prefix("t").to_csv(tmp_path / "ids.csv", index_label="serial")
    with pytest.raises(SystemExit, match="has 33 features, but sdlrepro is expecting 32"):
        classify(tmp_path / "m.npz", tmp_path / "ids.csv")
