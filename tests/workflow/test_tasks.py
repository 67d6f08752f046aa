"""Sources whose `task` is not classification."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from sklearn import metrics

from sdlrepro import load, plot_evidence
from sdlrepro.cli.predict import predict
from sdlrepro.data.own import load_path
from sdlrepro.pipeline.yaml_files import ConfigError
from sdlrepro.replication.config import read_config

ROOT = Path(__file__).parents[2]
NUMBERS = "sources: {a: {path: a.csv, task: regression}}\n"


def spectra(n, seed=0):
    """The target is tiny and may be negative, so that no rounding or label of −1 goes unseen."""
    rng, places = np.random.default_rng(seed), np.arange(900, 980, 2)
    amounts = rng.uniform(size=(n, 2))
    X = amounts @ np.exp(-(((places - np.array([[920], [950]])) / 8) ** 2))
    frame = pd.DataFrame(X + rng.normal(0, 0.02, X.shape), columns=[f"{x} nm" for x in places])
    return frame.assign(fat=1e-11 * (amounts[:, 0] - 0.3))


@pytest.fixture(scope="module")
def numbers(fresh_for_module):
    run = fresh_for_module
    spectra(80).to_csv(run.folder / "meat.csv", index=False, sep=";", decimal=",")
    run.configs = ["changes.yaml"]
    run.configure(
        sources={"meat": {"path": "meat.csv", "label": "fat", "task": "regression"}},
        classifiers={
            "Mean": {"estimator": "sklearn.dummy.DummyRegressor"},
            "PLS": {"search": {"n_components": [1, 2], "scale": [False]}},
        },
        methods=["Shift-invariant", "Mean"],
        evaluation={"repeats": 3},
    )
    run.output = run("table1", "comparison")
    return run


def test_table1_scores_numbers(numbers):
    assert "60 training and 20 test samples" in numbers.output
    table = pd.read_csv(numbers.folder / "paper/table1.csv", index_col="method")
    assert table.index.tolist() == ["Shift-invariant", "Mean", "PLS"]
    for method, row in table.iterrows():
        path = numbers.folder / f"paper/predictions/meat/{method.lower()}"
        true, predicted = pd.read_csv(f"{path}.csv")[["true", "predicted"]].to_numpy().T
        expected = [
            metrics.root_mean_squared_error(true, predicted),
            metrics.mean_absolute_error(true, predicted),
            metrics.r2_score(true, predicted),
        ]
        assert row[["rmse", "mae", "r2"]].tolist() == pytest.approx(expected, rel=1e-6, abs=0)
        assert 0 < row.ci_low < row.rmse < row.ci_high and Path(f"{path}-scatter.png").exists()
    assert (table.r2 > 0.99).tolist() == [True, False, True]
    assert table.coverage.notna().tolist() == [True, False, False]
    assert pd.read_csv(numbers.folder / "paper/tuning.csv").chosen.tolist() == [False, True]


def test_a_comparison_of_numbers_ranks_the_smallest_error_first(numbers):
    cells = pd.read_csv(numbers.folder / "paper/comparison.csv", index_col="method")
    assert set(cells.metric) == {"rmse"} and cells.mean_rank.idxmax() == "Mean"
    assert cells.p_value["Mean"] < 0.05 < cells.p_value["PLS"] and cells.losses["Mean"] == 1
    scores = pd.read_csv(numbers.folder / "paper/scores.csv")
    assert scores[["rmse", "mae", "r2"]].notna().all(axis=None) and "accuracy" not in scores
    assert (numbers.folder / "paper/comparison.md").read_text().count("**") == 2


def test_the_saved_model_of_numbers_is_the_one_that_was_scored(numbers, capsys):
    path = numbers.folder / "models/meat/shift-invariant.npz"
    assert predict([str(path), str(numbers.folder / "meat.csv")]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    printed.index = printed.pop("input").str.partition(".csv ")[2]
    listed = pd.read_csv(numbers.folder / "paper/predictions/meat/shift-invariant.csv", index_col=0)
    assert printed.pop("novelty").between(0, 1).all()
    assert printed.loc[listed.index].to_numpy() == pytest.approx(
        listed.iloc[:, 1:].values, abs=1e-15
    )
    model, new = load(path), spectra(30, 1).sort_values("fat").drop(columns="fat")
    assert model.predict_interval(new).shape == (30, 2)
    best = model.explain(new.iloc[-1]).iloc[0]
    assert best.axis_start < 920 < best.axis_stop and best.axis_unit == "nm"
    assert plot_evidence(model, new.iloc[-1]).get_xlabel() == "nm"
    windows = model.scan(new.to_numpy().ravel(), 40)
    assert windows.value.to_numpy() == pytest.approx(model.predict(new), abs=1e-16)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("methods: [SDL-D L]", "SDL-D L is a classifier"),
        ("methods: [k-NN]", "is a classifier, not a regressor"),
        ("datasets: [a, digits]", "One table has one `task`"),
        ("evaluation: {metric: accuracy}", "must be one of rmse, mae, r2"),
        ("evaluation: {n_per_class: 5}", "no classes"),
        ("datasets: [digits]\nfigure3: {probe_dataset: a}", "needs classes"),
    ],
)
def test_what_needs_classes_is_refused_for_numbers(content, message):
    with pytest.raises(ConfigError, match=message):
        read_config(ROOT / "config", [], yaml.safe_load(NUMBERS + content))


def hum(path, seed, is_faulty=False):
    wave = 0.3 * np.sin(np.arange(3000) / 5) + np.random.default_rng(seed).normal(0, 0.02, 3000)
    wave[1500:1540] *= 1 - 2 * is_faulty
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, wave, 1000)


def test_a_detector_is_trained_with_or_without_a_test_set(fresh, capsys):
    names = ["train"] * 8 + ["test/good"] * 5 + ["test/knock"] * 5
    for seed, name in enumerate(names):
        hum(fresh.folder / f"pump/{name}/{seed}.wav", seed, "knock" in name)
    fresh.configs, keys = ["changes.yaml"], {"task": "novelty", "false_alarm_rate": 0.001}
    fresh.configure(sources={"pump": {"path": "pump"} | keys, "new": {"path": "pump/train"} | keys})
    assert "8 training and 0 test samples" in fresh()
    table = pd.read_csv(fresh.folder / "paper/table1.csv", index_col="dataset")
    scores = table[["auc", "recall", "false_alarms"]]
    assert scores.loc["pump"].tolist() == [1, 1, 0] and scores.loc["new"].isna().all()
    assert load(path := fresh.folder / "models/new/detector.npz").false_alarm_rate == 0.001
    assert predict([str(path), str(fresh.folder / "pump/test/knock/17.wav")]) == 0
    best = pd.read_csv(io.StringIO(capsys.readouterr().out)).iloc[0]
    assert best.start < 1540 and best.stop > 1500


@pytest.mark.parametrize(
    ("names", "outcome"),
    [
        (["."], [0]),
        (["train/a", "train/b", "test/b", "test/c"], [0, 0, 0, 1]),
        (["train", "test/crack"], [0, 1]),
        (["fine", "crack"], "normal samples alone"),
        (["train/ok", "train/crack", "test/ok"], "normal samples alone"),
        (["train", "test/fine", "test/crack"], "which of the test labels is normal"),
        (["train", "test"], "put it in normal/"),
    ],
)
def test_which_files_are_normal_is_never_guessed(tmp_path, names, outcome):
    for seed, name in enumerate(names):
        hum(tmp_path / name / "x.wav", seed)
    if isinstance(outcome, str):
        with pytest.raises(ValueError, match=outcome):
            load_path(tmp_path, 0.25, 0, task="novelty")
    else:
        assert load_path(tmp_path, 0.25, 0, task="novelty").y.tolist() == outcome


def test_one_file_is_one_normal_recording(tmp_path):
    hum(tmp_path / "x.wav", 0)
    data = load_path(tmp_path / "x.wav", 0.25, 0, task="novelty")
    assert (data.n_train, data.schema.shape, data.schema.rate.value) == (1, (3000, 1), 1000)


def written(folder, form, labels):
    """A source's path and keys, with these labels as text."""
    X = np.random.default_rng(0).normal(size=(len(labels), 20)).round(2)
    rows = [[*map(str, x), label] for x, label in zip(X, labels, strict=True)]
    if form == "npz":
        np.savez(folder / "a.npz", X=X, y=np.array(labels, float))
        return folder / "a.npz", {}
    if form == "ts":
        lines = [f"{','.join(row[:-1])}:{row[-1]}\n" for row in rows]
        (folder / "a.ts").write_text("".join(["@targetLabel true\n@data\n", *lines]))
        return folder / "a.ts", {}
    if form == "files":
        for number, x in enumerate(X):
            np.save(folder / f"s{number}.npy", x)
        (folder / "y.csv").write_text("".join(f"s{n}.npy,{y}\n" for n, y in enumerate(labels)))
        return folder, {"labels": str(folder / "y.csv")}
    text = "".join(",".join(row) + "\n" for row in rows)
    is_german = form == "german"
    (folder / "a.csv").write_text(text.replace(",", ";").replace(".", ",") if is_german else text)
    return folder / "a.csv", {"label": "21"}


@pytest.mark.parametrize("form", ["npz", "ts", "files", "csv", "german"])
def test_labels_with_fractions_need_a_task(tmp_path, form):
    path, keys = written(tmp_path, form, ["1.125", "2.250", "3.375"] * 4)
    with pytest.raises(ValueError, match="`task: regression`"):
        load_path(path, 0.25, 0, **keys)
    data = load_path(path, 0.25, 0, task="regression", **keys)
    assert sorted(data.y) == sorted([1.125, 2.25, 3.375] * 4) and data.n_train == 9
    assert len(load_path(path, 0.25, 0, task="classification", **keys).class_names) == 3


@pytest.mark.parametrize("fault", ["nan", "inf"])
@pytest.mark.parametrize(
    ("form", "place"), [("npz", r"y\[2\]"), ("ts", "line 5"), ("csv", "(row|line) 3")]
)
def test_a_bad_target_is_named_by_its_row(tmp_path, form, place, fault):
    path, keys = written(tmp_path, form, ["1.5", "2", fault, "4", "5", "6"])
    with pytest.raises(ValueError, match=place):
        load_path(path, 0.25, 0, task="regression", **keys)


def test_windows_of_one_recording_with_its_own_number_stay_together(tmp_path):
    path, keys = written(tmp_path, "files", [f"{n}.5" for n in range(8)])
    data = load_path(path, 0.25, 0, task="regression", window=5, **keys)
    assert len(data.y) == 32 and not set(data.y_train) & set(data.y_test)
    assert len(set(data.groups_train)) == 6
