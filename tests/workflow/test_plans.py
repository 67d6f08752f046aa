"""No result is used or left standing unless it is the one that was planned."""

import json
import os

import pandas as pd
import pytest

CLUSTER = (
    "--workflow-profile",
    "pbs",
    "--seconds-between-status-checks",
    "1",
    "--latency-wait",
    "1",
)
RUN_JOB = 'for last; do :; done; sh "$last" >>node.log 2>&1'


def configure(run, estimator="sklearn.neighbors.KNeighborsClassifier", **options):
    classifiers = {"Mine": {"estimator": estimator, "options": options}}
    run.configure(classifiers=classifiers, methods=["Mine"], baselines={"methods": []})


def error(run):
    return pd.read_csv(run.folder / "paper/table1.csv")["error"].item()


def pretend_pbs(run, submit):
    """Its qstat says of every job that it has finished."""
    (run.folder / "bin").mkdir(exist_ok=True)
    for name, script in {"qsub": f"{submit}; echo 7", "qstat": "echo Job has finished"}.items():
        (run.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (run.folder / "bin" / name).chmod(0o755)
    run.env["PATH"] = f"{run.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="module")
def guessed(fresh_for_module):
    configure(fresh_for_module, n_neighbors=90)
    fresh_for_module("paper/table1.csv")
    assert error(fresh_for_module) > 50
    return fresh_for_module


@pytest.fixture
def changed(guessed, tmp_path):
    """A table of a classifier that guesses, and a config that would now do better."""
    configure(run := guessed.copy(tmp_path), n_neighbors=1)
    return run


def test_a_job_that_the_scheduler_drops_is_not_done(changed):
    old = changed.csvs()["table1.csv"]
    pretend_pbs(changed, ":")
    changed("paper/table1.csv", *CLUSTER, "--retries", "0", succeeds=False)
    assert not list(changed.folder.glob("paper/table1.*"))
    assert (changed.folder / "results/superseded/paper/table1.csv").read_bytes() == old

    pretend_pbs(changed, f"if [ -e dropped ]; then {RUN_JOB}; fi; touch dropped")
    assert "Trying to restart job" in changed("paper/table1.csv", *CLUSTER)
    assert error(changed) < 25


def test_a_job_refuses_a_config_that_changed_while_it_waited(changed):
    pretend_pbs(changed, f"sed -i 's/n_neighbors: 1/n_neighbors: 89/' changes.yaml; {RUN_JOB}")
    changed("paper/table1.csv", *CLUSTER, "--retries", "0", succeeds=False)
    assert (
        "changed after the run began (parameters: search)"
        in (changed.folder / "node.log").read_text()
    )
    assert not changed.csvs()


def test_a_job_that_dies_is_named_and_leaves_no_old_table(changed):
    (changed.folder / "mine.py").write_text(
        "import os\nfrom sklearn.svm import SVC\n"
        "class Mine(SVC):\n    def fit(self, X, y):\n        os.kill(os.getpid(), 9)\n"
    )
    configure(changed, "mine.Mine")
    output = changed("paper/table1.csv", "paper/tuning.csv", succeeds=False)
    assert "evaluate source=tiny column=mine: its process died" in output
    assert changed.csvs().keys() == {"tuning.csv"}


def test_touching_hides_no_change(changed):
    changed("paper/table1.csv", "--touch")
    assert "evaluate" in changed.planned("paper/table1.csv")


def test_the_provenance_lists_the_solvers_that_were_cut_off(fresh):
    fresh.configs = ["changes.yaml"]
    fresh.configure(
        sources={"tiny": {"path": "tiny.npz"}},
        classifiers={
            "Short": {
                "estimator": "sklearn.linear_model.LogisticRegression",
                "options": {"max_iter": 1},
            }
        },
        methods=["Short"],
        baselines={"methods": []},
    )
    fresh("paper/provenance.json")
    limits = json.loads((fresh.folder / "paper/provenance.json").read_text())["iteration_limits"]
    assert list(limits.values()) == [["results/runs/tiny/short.npz"]]
