"""The DAG from end to end."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sdlrepro import load

TRAINING = {"tune", "cross_validate", "train_set", "train_textures", "probe", "train_one_vs_all"}


def test_the_artifacts_are_written_from_the_stored_models(finished):
    paper = finished.folder / "paper"
    for name in ("figure3", "figure4", "cross_validation"):
        assert (paper / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (paper / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    table1, table2 = (pd.read_csv(paper / f"table{n}.csv") for n in (1, 2))
    assert ",".join(table1).startswith("dataset,method,error,ci_low,ci_high,published")
    assert ",".join(table2).startswith("dataset,m,method,error,std,gain,published")
    assert table1["published"].isna().all() and table2["published"].isna().all()

    data = np.load(finished.folder / "tiny.npz")
    model = load(finished.folder / "results/models/tiny/sdl-d-l-rank1.npz")
    numbers = np.unique(data["y_test"], return_inverse=True)[1]  # a single set knows no labels
    error = 100 * (1 - model.score(data["X_test"].reshape(60, 64), numbers))
    assert table1.set_index("method")["error"]["SDL-D L"] == pytest.approx(error, abs=1e-4)
    assert error < 25
    assert f"{error:.2f}" in (paper / "table1.tex").read_text()

    provenance = json.loads((paper / "provenance.json").read_text())
    assert provenance["rules"]["cross_validate"]["jobs"] == 2
    assert "3/3" in (finished.folder / "results/logs/train_set/tiny-sdl-d-l-rank1.log").read_text()


def test_the_default_config_plans_the_full_protocol(fresh):
    fresh.configs = ["changes.yaml"]
    plan = fresh.planned()
    assert (plan["cross_validate"], plan["train_set"]) == (2 * 4 * 25, 2 * (3 + 3) * 3)
    assert plan["retrain_finalist"] == 2 * 5
    assert (plan["train_textures"], plan["probe"]) == (6 * 3, 9)
    assert "typeset_article" not in plan
    plan = fresh.planned("paper/table2.tex")
    assert plan.keys() & TRAINING == {"train_textures"}
    assert plan["download"] == 1
    assert fresh.planned("fetch").keys() == {"download", "fetch"}


def test_test_labels_change_no_choice(rerun, finished):
    data = dict(np.load(rerun.folder / "tiny.npz"))
    np.savez(rerun.folder / "tiny.npz", **data | {"y_test": np.roll(data["y_test"], 1)})
    rerun("paper/table1.csv", "paper/tuning.csv")
    before, after = (run.folder / "results" for run in (finished, rerun))
    chosen = [
        p for d in ("tuning", "cross_validation", "models") for p in (after / d / "tiny").iterdir()
    ]
    assert len(chosen) == 7
    for path in chosen:
        original = before / path.relative_to(after)
        assert path.stat().st_mtime > original.stat().st_mtime
        assert path.read_bytes() == original.read_bytes()
    assert rerun.csvs()["table1.csv"] != finished.csvs()["table1.csv"]


def test_own_images_with_an_awkward_name(fresh):
    data, name = np.load(fresh.folder / "tiny.npz"), "my_set 100% & $more {1}"
    for index, (image, label) in enumerate(zip(data["X_train"], data["y_train"], strict=True)):
        path = fresh.folder / f"my images/class {label}/{{{index}}}.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((image * 4000).astype(np.uint16)).save(path)
    (fresh.folder / "my images/.DS_Store").write_text("litter")
    for index, texture in enumerate(np.random.default_rng(0).integers(0, 255, (2, 60, 70, 3))):
        Image.fromarray(texture.astype(np.uint8)).save(fresh.folder / f"t {index}.png")
    fresh.configure(
        sources={name: {"path": "my images"}, "a&b": {"images": ["t 0.png", "t 1.png"]}},
        datasets=[name],
        methods=["REC L"],
        baselines={"methods": ["k-NN"]},
        grid={"n_components": [6]},
        textures={"pair": "a&b"},
    )
    fresh("paper/table1.tex", "paper/table2.tex", "paper/figure4.pdf")
    table = pd.read_csv(fresh.folder / "paper/table1.csv")
    assert set(table["dataset"]) == {name}
    assert (table["error"] < 35).all() and set(table["n_train"] + table["n_test"]) == {90}
    assert r"my\_set 100\% \& \$more \{1\}" in (fresh.folder / "paper/table1.tex").read_text()
    if shutil.which("pdflatex"):
        preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        body = r"\input{paper/table1}\input{paper/table2}\end{document}"
        (fresh.folder / "t.tex").write_text(preamble + body)
        subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=fresh.folder, check=True)

    Image.new("L", (9, 9)).save(fresh.folder / "t 1.png")
    assert "t 1.png: 9×9 pixels is too small" in fresh("paper/table2.tex", succeeds=False)


def test_few_features_are_not_centred_unasked(fresh):
    np.savez(fresh.folder / "tiny.npz", X=np.arange(40).reshape(20, 2), y=np.arange(20) % 2)
    assert "only 2 features" in fresh("results/data/tiny.npz", succeeds=False)
    fresh.configure(sources={"tiny": {"preprocess": None}})
    fresh("results/data/tiny.npz")


def test_the_audit_of_inputs_notices_an_undeclared_file(rerun):
    (rerun.folder / "sly.py").write_text(
        "from sklearn.svm import SVC\n"
        "def make():\n    open('tiny.npz', 'rb').close()\n    return SVC()\n"
    )
    rerun.configure(seed=1, classifiers={"Sly": {"estimator": "sly.make"}})
    with pytest.raises(AssertionError, match=r"evaluate .*tiny\.npz"):
        rerun("results/runs/tiny/sly.npz")


def test_the_benchmark_runs_without_the_replication(fresh, tmp_path):
    copy, left_out = tmp_path / "copy", shutil.ignore_patterns("replication", "__pycache__")
    for name in ("sdlrepro", "workflow", "config", "profiles"):
        shutil.copytree(fresh.root / name, copy / name, ignore=left_out)
    (copy / "config/config.yaml").unlink()
    shutil.copy(fresh.root / "Snakefile", copy)
    fresh.use_code(copy)
    fresh.configs = ["changes.yaml"]
    own = {"methods": ["k-NN"], "baselines": {"methods": []}}
    # These are the names of shipped sources too.
    fresh.configure(sources={name: {"path": "tiny.npz"} for name in ("mnist", "brodatz")}, **own)
    fresh()
    table = pd.read_csv(fresh.folder / "paper/table1.csv")
    assert table[["dataset", "n_train"]].values.tolist() == [["mnist", 90], ["brodatz", 90]]
    assert table["published"].isna().all()
    assert (
        "textures" not in json.loads((fresh.folder / "paper/provenance.json").read_text())["config"]
    )


def test_the_papers_targets_work_on_own_data_too(fresh):
    fresh.configs = ["changes.yaml"]
    fresh.configure(sources={"digits": {"path": "tiny.npz"}})
    assert fresh.planned("paper/figure3.pdf")["probe"] == 9
    assert not fresh.planned().keys() & {"probe", "download", "train_textures"}
