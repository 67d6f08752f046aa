"""A comparison from one short config."""

import hashlib
import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from sdlrepro import load

PICKY = """
from sklearn.neighbors import KNeighborsClassifier

class Picky(KNeighborsClassifier):
    def fit(self, X, y, groups=None):
        if groups is None:
            raise RuntimeError("no groups, no fit")
        return super().fit(X, y)
"""
CONFIG = {
    "sources": {
        "tiny": {"path": "tiny.npz"},
        "beats": {
            "path": "beats.csv",
            "label": "diagnosis",
            "groups": "patient",
            "standardize": True,
        },
    },
    "datasets": ["tiny", "beats"],
    "classifiers": {
        "Bayes": {"estimator": "sklearn.naive_bayes.GaussianNB", "preprocess": None},
        "Picky": {"estimator": "picky.Picky", "search": {"n_neighbors": [1, 3]}},
    },
    "methods": ["Bayes", "Picky"],
    "baselines": {"methods": []},
    "evaluation": {"repeats": 3, "compare_with": "Bayes"},
}


@pytest.fixture(scope="module")
def compared(finished, tmp_path_factory):
    """Replicates with meaningless labels, and a column that fails on the other data set."""
    run, rng = finished.copy(tmp_path_factory.mktemp("compared")), np.random.default_rng(0)
    patients = np.arange(60).repeat(4)
    beats = pd.DataFrame(rng.normal(size=(60, 20))[patients] + rng.normal(0, 0.01, (240, 20)))
    beats = beats.add_prefix("t").assign(patient=patients, diagnosis=patients % 2)
    beats.to_csv(run.folder / "beats.csv", index=False)
    (run.folder / "picky.py").write_text(PICKY)
    run.configs = ["changes.yaml"]
    run.configure(**CONFIG)
    run.output = run(succeeds=False)
    return run


def csv(run, name):
    return pd.read_csv(run.folder / f"paper/{name}.csv")


def test_a_failing_column_leaves_a_gap_and_the_rest_is_written(compared):
    assert "3 of the jobs failed" in compared.output
    table = (compared.folder / "paper/comparison.md").read_text()
    assert table.count("failed (") == 1 and "RuntimeError: no groups, no fit" in table
    assert csv(compared, "scores")["accuracy"].notna().tolist() == [1] * 3 + [0] * 3 + [1] * 6
    assert len(list(compared.folder.glob("paper/predictions/*/*-split0-mistakes.png"))) == 4


def test_replicates_with_meaningless_labels_score_at_chance(compared):
    means = csv(compared, "comparison").query("dataset == 'beats'")["mean"]
    assert means.between(0.25, 0.75).all() and len(means) == 2
    splits = csv(compared, "splits/beats")
    splits["patient"] = (splits["input"].str[4:].astype(int) - 2) // 4
    assert (splits.groupby(["split", "patient"])["part"].nunique() == 1).all()


def test_the_scores_are_those_of_a_plain_loop_over_the_saved_splits(compared):
    data, scores = np.load(compared.folder / "tiny.npz"), csv(compared, "scores")
    predictions, classes = (
        csv(compared, "predictions/tiny/bayes-splits"),
        csv(compared, "classes/tiny"),
    )

    def samples(rows):
        places = [re.fullmatch(r"X(\w+)\[(\d+)\]", name).groups() for name in rows["input"]]
        X, y = (np.array([data[key + part][int(n)] for part, n in places]) for key in "Xy")
        return np.float32(X.reshape(len(X), -1)), y

    for split, rows in csv(compared, "splits/tiny").groupby("split"):
        model = GaussianNB().fit(*samples(rows.query("part == 'train'")))
        X, y = samples(rows.query("part == 'test'"))
        assert scores["accuracy"][split] == pytest.approx(model.score(X, y))
        own = predictions.query("split == @split")
        np.testing.assert_allclose(own[["p_3", "p_8", "p_9"]], model.predict_proba(X), atol=1e-5)
        recall = classes.query("split == @split and `class` == 8")["recall"].item()
        assert recall == pytest.approx(np.mean(model.predict(X[y == 8]) == 8))


def test_more_repeats_add_only_their_own_jobs_and_failures_are_tried_again(compared, tmp_path):
    run = compared.copy(tmp_path)
    run.configs = ["changes.yaml"]
    run.configure(**CONFIG | {"evaluation": {"repeats": 4}})
    plan = run.planned()
    assert plan["evaluate_split"] == 4 + 3 and "prepare_dataset" not in plan


def test_split_0_of_a_dictionary_method_is_table_1s_cell(rerun):
    budget = {"max_iter": {"rec": 2, "sdl-d": 2}, "finalists": {"sdl-d": 2}}
    rerun.configure(seed=1, evaluation={"repeats": 2}, cross_validation=budget)
    rerun(
        "paper/scores.csv", "models/tiny/sdl-d-l.npz", "paper/predictions/tiny/sdl-d-l-splits.csv"
    )
    first = csv(rerun, "predictions/tiny/sdl-d-l-splits").query("split == 0")
    model, data = load(rerun.folder / "models/tiny/sdl-d-l.npz"), np.load(rerun.folder / "tiny.npz")
    np.testing.assert_allclose(
        first.filter(like="p_"), model.predict_proba(data["X_test"]), atol=1e-9
    )


def test_learning_curves_of_a_download_and_an_archive_run_in_one_submission(fresh, tmp_path):
    rng, served = np.random.default_rng(0), tmp_path / "served"
    for folder in (fresh.folder / "ucr/One", fresh.folder / "ucr/Two", served / "sets/Three"):
        folder.mkdir(parents=True)
        for part in ("TRAIN", "TEST"):
            rows = np.c_[np.arange(12) % 2, rng.normal(size=(12, 20))]
            np.savetxt(folder / f"{folder.name}_{part}.tsv", rows, delimiter="\t")
    shutil.make_archive(served / "three", "zip", served / "sets")
    (fresh.folder / "bin").mkdir()
    submit = 'echo >>submitted; for last; do :; done; sh "$last" >>node.log 2>&1; echo 7'
    for name, script in {"qsub": submit, "qstat": "echo Job has finished"}.items():
        (fresh.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (fresh.folder / "bin" / name).chmod(0o755)
    fresh.env |= {
        "PATH": f"{fresh.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "*",
    }

    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = {
            "url": f"http://127.0.0.1:{server.server_port}/three.zip?version=1",
            "sha256": hashlib.sha256((served / "three.zip").read_bytes()).hexdigest(),
        }
        fresh.configs = ["changes.yaml"]
        fresh.configure(
            sources={"archive": {"path": "ucr"}, "three": download},
            methods=["k-NN"],
            baselines={"methods": ["SVM-Gauss"]},
            evaluation={"repeats": 2, "n_per_class": [2, 5], "metric": "auc"},
        )
        fresh(*(f"results/data/{name}.npz" for name in ("one", "two", "three")))
        server.shutdown()
    fresh("--workflow-profile", "pbs", "--seconds-between-status-checks", "1")
    scores = csv(fresh, "scores")
    assert scores["dataset"].unique().tolist() == ["One", "Two", "three"] and len(scores) == 24
    assert (scores["n_train"] == 2 * scores["n_per_class"]).all() and scores["auc"].notna().all()
    assert (fresh.folder / "submitted").read_text() == "\n"

    fresh("--report", "report.html")
    shown = json.loads(
        re.search(r"var results = (\{.*);", (fresh.folder / "report.html").read_text())[1]
    )
    figures = ["critical_difference", "pairs", "time", "learning_curves"]
    assert {"paper/comparison.html", *(f"paper/{name}.png" for name in figures)} <= shown.keys()


def test_the_report_opens_with_the_runs_own_table(compared, tmp_path):
    run = compared.copy(tmp_path)
    run.configs = ["changes.yaml"]
    sources = {"tiny": {"path": "tiny.npz", "title": "</script>`Mine`_"}}
    run.configure(**CONFIG | {"sources": sources, "datasets": ["tiny"], "methods": ["Bayes"]})
    run()
    run("--report", "report.html")
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    opening = json.loads(re.search(r'var workflow_desc = (".*");', page)[1])
    text = re.sub("<style>.*?</style>|<.*?>", "", opening).strip()
    assert text.startswith("Test accuracy in percent") and "&lt;/script&gt;`Mine`_" in text
    assert f"{100 * csv(run, 'comparison')['mean'].item():.1f} ±" in text
    assert not re.search("2008|texture|published", text)
