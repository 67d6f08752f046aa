"""Users' own classifiers as columns of Table 1."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from sdlrepro.cli.predict import predict
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.pipeline.identity import derive_seed

NAME = "Mine & 100% {yours}"
METHOD = """
import json
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestCentroid

from my_helper import flat


class MyClassifier(NearestCentroid):
    def __init__(self, shrink_threshold=None, random_state=None):
        super().__init__(shrink_threshold=shrink_threshold)
        self.random_state = random_state

    def fit(self, X, y):
        print("seen", json.dumps([X.shape, float(X.max()), self.random_state]))
        Path("weights.txt").read_text()
        return super().fit(flat(X), y)

    def predict(self, X):
        return super().predict(flat(X))
"""
CLASSIFIERS = {
    "Forest": {
        "estimator": "sklearn.ensemble.RandomForestClassifier",
        "options": {"n_estimators": 20},
        "search": {"max_depth": [1, None]},
    },
    NAME: {
        "estimator": "my_method.MyClassifier",
        "search": {"shrink_threshold": [None, 0.1]},
        "preprocess": None,
        "keep_shape": True,
        "files": ["weights.txt"],
        "mem_mb": 1234,
        "runtime": 56,
    },
}


@pytest.fixture(scope="module")
def with_columns(finished, tmp_path_factory):
    run = finished.copy(tmp_path_factory.mktemp("columns"))
    (run.folder / "my_method.py").write_text(METHOD)
    (run.folder / "my_helper.py").write_text("def flat(X):\n    return X.reshape(len(X), -1)\n")
    (run.folder / "weights.txt").write_text("1")
    run.configure(seed=1, classifiers=CLASSIFIERS, methods=["SDL-D L", "Forest", NAME])
    run.output = run()
    return run


def test_a_scikit_learn_classifier_is_tuned_scored_and_compared(with_columns):
    table, tuning = (
        pd.read_csv(with_columns.folder / f"paper/{name}.csv").set_index("method")
        for name in ("table1", "tuning")
    )
    assert table.index.tolist() == ["SDL-D L", "Forest", NAME, "SVM-Gauss"]
    shallow, deep = tuning.loc["Forest"].itertuples()
    assert (deep.setting, deep.chosen) == ("max_depth = None", True)
    assert deep.error < shallow.error

    data = Dataset.load(with_columns.folder / "results/data/tiny.npz")
    X, X_test = (preprocess(X, "center-normalize", float) for X in (data.X_train, data.X_test))
    forest = RandomForestClassifier(20, random_state=derive_seed(1, "baselines", "tiny"))
    error = 100 * (1 - forest.fit(X, data.y_train).score(X_test, data.y_test))
    row = table.loc["Forest"]
    assert row["error"] == pytest.approx(error, abs=1e-4)
    assert row["difference"] == pytest.approx(error - table["error"]["SDL-D L"], abs=1e-3)
    assert row["difference_low"] < row["difference"] < row["difference_high"]
    assert r"Mine \& 100\% \{yours\}" in (with_columns.folder / "paper/table1.tex").read_text()


def test_a_column_gets_the_input_seed_and_resources_that_it_asks_for(with_columns):
    def seen(rule):
        [log] = with_columns.folder.glob(f"results/logs/{rule}/tiny-mine-*.log")
        lines = log.read_text().splitlines()
        return [json.loads(line.removeprefix("seen")) for line in lines if line.startswith("seen")]

    assert seen("tune") == [[[72, 8, 8], 16, derive_seed(1, "tuning", "tiny")]] * 2
    assert seen("evaluate") == [[[90, 8, 8], 16, derive_seed(1, "baselines", "tiny")]]
    assert with_columns.output.count("mem_mb=1234") == with_columns.output.count("runtime=56") == 2


@pytest.mark.parametrize("file", ["my_method.py", "my_helper.py", "weights.txt"])
def test_editing_a_method_reruns_only_its_column(with_columns, tmp_path, file):
    run = with_columns.copy(tmp_path)
    with (run.folder / file).open("a") as stream:
        stream.write("EDITED = True\n")
    jobs = {"tune", "evaluate", "render_table1", "list_tuning", "record_provenance"}
    assert run.planned() == dict.fromkeys(jobs | {"render_mistakes", "all"}, 1)


def test_more_memory_or_a_comment_reruns_no_column(with_columns, tmp_path):
    run = with_columns.copy(tmp_path)
    (run.folder / "my_method.py").write_text(f'"""Mine."""\n{METHOD}# the end\n')
    classifiers = CLASSIFIERS | {NAME: CLASSIFIERS[NAME] | {"mem_mb": 5000}}
    run.configure(seed=1, classifiers=classifiers, methods=["SDL-D L", "Forest", NAME])
    assert run.planned("paper/table1.csv") == {}


def test_the_example_of_an_own_method_runs(fresh):
    for name in ("ridge_classifier.py", "ridge.yaml"):
        shutil.copy(fresh.root / "examples" / name, fresh.folder)
    fresh.configs = ["ridge.yaml"]
    fresh("table1")
    table = pd.read_csv(fresh.folder / "ridge/paper/table1.csv").set_index("method")
    assert table.index.tolist() == ["Ridge", "SRC", "k-NN", "k-NN raw", "SVM-Gauss"]
    assert (table["error"] < 4).all()


def test_the_rivals_are_columns_whose_models_label_new_files(fresh, capsys):
    small = {"options": {"atoms_per_class": 8}}
    rivals = ["SRC", "LC-KSVD", "FDDL"]
    fresh.configure(
        classifiers=dict.fromkeys(rivals[1:], small), methods=rivals, baselines={"methods": []}
    )
    models = [f"models/tiny/{name.lower()}.npz" for name in rivals]
    fresh("paper/table1.csv", *models)
    errors = pd.read_csv(fresh.folder / "paper/table1.csv").set_index("method")["error"]
    data = np.load(fresh.folder / "tiny.npz")
    np.save(fresh.folder / "new.npy", data["X_test"])
    for name, model in zip(rivals, models, strict=True):
        assert predict([str(fresh.folder / model), str(fresh.folder / "new.npy")]) == 0
        labels = pd.read_csv(io.StringIO(capsys.readouterr().out))["label"]
        assert 100 * (labels != data["y_test"]).mean() == pytest.approx(errors[name], abs=0.01)
        assert errors[name] < 25


def test_the_shift_invariant_column_takes_images_and_series(fresh):
    places, y = np.random.default_rng(0).integers(10, 70, 40), np.arange(40) % 2
    waves = np.sin((1 + y[:, None]) * (np.arange(80) - places[:, None]) / 2)
    np.savez(fresh.folder / "waves.npz", X=waves * (abs(np.arange(80) - places[:, None]) < 9), y=y)
    fresh.configure(
        sources={"waves": {"path": "waves.npz"}},
        datasets=["tiny", "waves"],
        methods=["Shift-invariant"],
        baselines={"methods": []},
    )
    fresh("paper/table1.md")
    table = pd.read_csv(fresh.folder / "paper/table1.csv")
    assert table["dataset"].tolist() == ["tiny", "waves"] and (table["error"] < [25, 5]).all()
    assert "not a method of the paper" in (fresh.folder / "paper/table1.md").read_text()
