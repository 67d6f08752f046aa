"""From a user's files to a model, its predictions and its mistakes."""

import io
import json
import re
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_digits, load_wine

from sdlrepro import load, plot_dictionary, plot_evidence, plot_mu_path, save
from sdlrepro.cli.predict import predict
from sdlrepro.replication.config import read_config
from sdlrepro.replication.plan import cutting
from sdlrepro.replication.textures.album import bundled_image
from sdlrepro.replication.textures.patches import texture_patches

NAMES = {3: "2", 8: "10", 9: "=1+1"}


@pytest.fixture(scope="module")
def own(finished, tmp_path_factory):
    """Colour images of mixed sizes and a table, each with two sets that vote."""
    run, digits = finished.copy(tmp_path_factory.mktemp("own")), load_digits()
    for row in np.flatnonzero(np.isin(digits.target, list(NAMES)))[:75]:
        path = run.folder / f"images/{NAMES[digits.target[row]]}/{row}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(np.uint8(digits.images[row][..., None] * [15, 9, 3]))
        image.resize((8 + row % 5, 9 + row % 3)).save(path)
    (run.folder / "images/2/left.HEIC").write_text("")
    load_wine(as_frame=True).frame.to_csv(
        run.folder / "wine.csv", sep=";", decimal=",", index=False
    )
    run.configure(
        sources={
            "my_digits": {"path": "images", "resize": [8, 7], "colour": True},
            "wine": {
                "path": "wine.csv",
                "label": "target",
                "standardize": True,
                "preprocess": None,
            },
        },
        datasets=["my_digits", "wine"],
        methods=["SDL-D L"],
        baselines={"methods": []},
        grid={"n_best": 2},
        training={"multiclass": "softmax", "sdl-d": {"solver": "task-driven"}},
    )
    run.output = run("table1", "models/my_digits/shift-invariant.npz")
    return run


@pytest.fixture
def classify(own, monkeypatch, capsys):
    def classify(*arguments):
        assert predict(list(map(str, arguments))) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"label": str})

    monkeypatch.chdir(own.folder)
    return classify


def listed(run, source):
    return pd.read_csv(run.folder / f"paper/predictions/{source}/sdl-d-l.csv", dtype=str)


def test_the_run_says_what_it_read(own):
    assert "left out 1 .HEIC file: 2/left.HEIC" in own.output
    assert "in 3 classes (0: 59, 1: 71, 2: 48)" in own.output
    assert "softmax classifiers" in (own.folder / "paper/table1.md").read_text()


def test_predictions_on_the_test_images_are_the_workflows(own, classify):
    expected, table = listed(own, "my_digits"), pd.read_csv(own.folder / "paper/table1.csv")
    found = classify("models/my_digits/sdl-d-l.npz", "images").set_index("input")
    assert found.columns.tolist() == ["label", "probability"] and len(found) == 75
    inputs = "images/" + expected["input"].str.removeprefix("'")
    assert found["label"][inputs].tolist() == expected["predicted"].tolist()
    assert set(found["label"]) == {"2", "10", "'=1+1"} and found["probability"].min() > 1 / 3
    assert (expected["input"].str.partition("/")[0] == expected["true"]).all()
    error = 100 * np.mean(expected["true"] != expected["predicted"])
    assert error == pytest.approx(table["error"][0], abs=1e-3) and error < 35
    counts = pd.read_csv(
        own.folder / "paper/predictions/my_digits/sdl-d-l-confusion.csv", index_col=0
    )
    assert 100 - 100 * np.trace(counts) / len(expected) == pytest.approx(error)


def test_a_table_is_read_by_its_column_names_and_standardised_as_in_training(
    own, classify, tmp_path
):
    frame, expected = load_wine(as_frame=True).data, listed(own, "wine")
    frame.iloc[:, ::-1].assign(note="x").to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    np.savez(tmp_path / "new.npz", frame.to_numpy())
    rows, model = expected["input"].str[4:].astype(int) - 2, load("models/wine/sdl-d-l.npz")
    for path in ("wine.csv", tmp_path / "new.tsv", tmp_path / "new.npz"):
        found = classify("models/wine/sdl-d-l.npz", path)
        assert found["label"][rows].tolist() == expected["predicted"].tolist()
    assert model.predict(frame.iloc[:, ::-1]).tolist() == found["label"].tolist()
    frame.drop(columns="ash").to_csv(tmp_path / "less.csv")
    with pytest.raises(SystemExit, match="no column is named 'ash'"):
        classify("models/wine/sdl-d-l.npz", tmp_path / "less.csv")


def test_arrays_of_bytes_are_read_like_image_files(classify, tmp_path):
    files = sorted(tmp_path.cwd().glob("images/10/*.png"))[:1]
    np.savez(tmp_path / "a.npz", X=[np.asarray(Image.open(file)) for file in files])
    found = classify("models/my_digits/shift-invariant.npz", *files, tmp_path / "a.npz")
    assert found["label"].tolist() == ["10"] * 2
    assert found["probability"][0] == pytest.approx(found["probability"][1], abs=1e-3)


def test_a_model_knows_its_classes_and_shape_and_survives_saving(own, tmp_path):
    model = load(own.folder / "models/my_digits/sdl-d-l.npz")
    assert (model.classes_.tolist(), model.input_shape_) == (["10", "2", "=1+1"], (8, 7, 3))
    assert [one.solver for one in model.estimators_] == ["task-driven"] * 2
    X = np.random.default_rng(0).random((200, 8, 7, 3))
    save(model, tmp_path / "copy.npz")
    np.testing.assert_array_equal(
        load(tmp_path / "copy.npz").predict_proba(X), model.predict_proba(X)
    )
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    with pytest.raises(ValueError, match=r"shape \(3, 7, 8\), .* channels first"):
        model.predict(X.swapaxes(1, 3))

    assert plot_dictionary(model, ax=Figure().subplots()).images[0].get_array().shape[2] == 3
    table = load(own.folder / "models/wine/sdl-d-l.npz")
    assert {
        len(line.get_ydata()) for line in plot_dictionary(table, ax=Figure().subplots()).lines
    } == {13}
    pooled = load(own.folder / "models/my_digits/shift-invariant.npz")
    assert (
        plot_evidence(pooled, X[0], "10", ax=Figure().subplots()).get_title() == "evidence for 10"
    )
    with pytest.raises(ValueError, match=r"tuning\.csv"):
        plot_mu_path(model)


def test_predict_takes_a_plain_model_file_and_names_a_bad_input(classify, capsys):
    found = classify("results/models/tiny/sdl-d-l-rank1.npz", "tiny.npz")
    data, model = np.load("tiny.npz"), load("results/models/tiny/sdl-d-l-rank1.npz")
    assert (
        found["label"].astype(int).tolist()
        == model.predict(data["X_test"].reshape(60, 64)).tolist()
    )
    for arguments, cause in [
        (["absent.npz", "images"], "absent.npz: No such file"),
        (["models/tiny/sdl-d-l.npz", "images"], "but the model takes images of 8×8"),
        (["models/tiny/sdl-d-l.npz", "tiny.npz", "changes.yaml"], "These are read: image files"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            classify(*arguments)
    assert not capsys.readouterr().out


def test_table_2_scored_the_saved_models_and_the_example_segments_with_one(
    finished, monkeypatch, tmp_path
):
    config = read_config(finished.root / "config", finished.configs[:1], {"seed": 1})
    pair = ["grass", "gravel"]
    patches = vars(texture_patches(list(map(bundled_image, pair)), pair, cutting(config, 0)))
    for row in pd.read_csv(finished.folder / "paper/table2.csv").itertuples():
        path = finished.folder / f"models/grass-gravel/{row.method.lower().replace(' ', '-')}.npz"
        names = np.array(pair)[patches["y_test"]]
        assert 100 - 100 * load(path).score(patches["X_test"], names) == pytest.approx(row.error)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", str(path)])
    result = runpy.run_path(str(finished.root / "examples/segment_textures.py"))
    assert np.mean(result["maps"]["smoothed"] != result["truth"]) < 0.5
    assert (tmp_path / "segmentation.png").exists()


@pytest.mark.parametrize("budget", [[], ["config/own-data.yaml"]])
def test_own_data_give_the_whole_table_in_few_jobs_and_nothing_else(fresh, budget):
    fresh.configs = [*budget, "changes.yaml"]
    fresh.configure(sources={"tiny": {"path": "tiny.npz"}}, datasets=["tiny"])
    assert sum(fresh.planned("paper/table1.md").values()) == 14
    assert fresh.planned().keys() - fresh.planned("table1").keys() == {"all", "record_provenance"}
    assert "download" not in fresh.planned("fetch")
    fresh("models/tiny/rec-l.npz")
    data = np.load(fresh.folder / "tiny.npz")
    assert load(fresh.folder / "models/tiny/rec-l.npz").score(data["X_test"], data["y_test"]) > 0.8


def test_names_stay_text_in_the_report(fresh):
    source, column = "a</script><b>x</b> {1} {column}", "<!--<script>{folder}"
    fresh.configure(
        output="out<i x>",
        sources={source: {"path": "tiny.npz"}},
        datasets=[source],
        classifiers={column: {"estimator": "sklearn.naive_bayes.GaussianNB"}},
        methods=[column],
        baselines={"methods": []},
    )
    fresh("table1")
    fresh("table1", "--report", "report.html")
    page = (fresh.folder / "report.html").read_text(encoding="utf-8")
    assert not any(markup in page for markup in ("<b>x", "<!--<script>{", "out<i x>"))
    results, categories = (
        json.loads(re.search(rf"var {name} = (\{{.*);", page)[1].replace(r"\u2060", ""))
        for name in ("results", "categories")
    )
    assert list(categories["Predictions"]) == [source]
    assert column in {one["labels"].get("method") for one in results.values()}
