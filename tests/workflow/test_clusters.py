"""The profiles do what docs/benchmark/clusters.md says, on stand-ins for a scheduler."""

import json
import os
import re
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import yaml

from sdlrepro.cli import ROOT
from sdlrepro.cli.job_status import job_status

# Each notes its attempts. Greedy and Killed need a second one, and no attempt helps the others.
COLUMNS = """
import json, os, signal, tempfile
from sklearn.dummy import DummyClassifier

class Plain(DummyClassifier):
    def fit(self, X, y):
        name = type(self).__name__
        threads = [os.environ.get(key) for key in ("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS")]
        with open(f"{name}.attempts", "a") as notes:
            is_first = notes.tell() == 0
            print(json.dumps([tempfile.gettempdir(), *threads]), file=notes)
        if name == "Doomed" or (name == "Killed" and is_first):
            os.kill(os.getpid(), signal.SIGKILL)
        if name == "Greedy" and is_first:
            raise MemoryError
        if name == "Faulty":
            raise RuntimeError("no luck")
        return super().fit(X, y)

class Killed(Plain): pass
class Greedy(Plain): pass
class Doomed(Plain): pass
class Faulty(Plain): pass
"""
# It runs the job at once, and the scheduler has forgotten it when it is asked.
SUBMIT = 'echo "$@" >>asked; for last; do :; done; sh "$last" >>node.log 2>&1; echo \'{reply}\''
ENDED = "echo 'DONE: Job has finished; these jobs do not exist'"


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Puts stand-ins for a scheduler's commands on the path."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def pretend(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return pretend


@pytest.fixture
def run(pretend, fresh, monkeypatch):
    monkeypatch.chdir(fresh.folder)
    fresh.env |= {"PATH": os.environ["PATH"], "SDLREPRO_SUBMIT_OPTIONS": "-q short"}
    return fresh


def compare(run, repeats, **memory):
    """Configure a comparison of the columns that are named, each with its memory."""
    Path("columns.py").write_text(COLUMNS)
    run.configs = ["changes.yaml"]
    run.configure(
        sources={"tiny": {"path": "tiny.npz"}},
        datasets=["tiny"],
        classifiers={
            name: {"estimator": f"columns.{name}", "mem_mb": mb, "runtime": 1}
            for name, mb in memory.items()
        },
        methods=list(memory),
        baselines={"methods": []},
        evaluation={"repeats": repeats},
    )


@pytest.mark.parametrize(
    ("scheduler", "answer", "code", "status"),
    [
        ("slurm", "PENDING", 0, "running"),
        ("slurm", "CLUSTER: far", 0, "success"),
        ("slurm", "OUT_OF_MEMORY", 0, "failed"),
        ("slurm", "slurm_load_jobs error: Invalid job id specified", 1, "success"),
        ("slurm", "slurm_load_jobs error: Unable to contact slurm controller", 1, "running"),
        ("pbs", "Job Id: 7.a\n    job_state = R", 0, "running"),
        ("pbs", "    job_state = C\n    exit_status = 271", 0, "failed"),
        ("pbs", "qstat: 7.a Job has finished, use -x or -H", 35, "success"),
        ("pbs", "qstat: cannot connect to server", 1, "running"),
        ("sge", "job_number: 7", 0, "running"),
        ("sge", "job_number: 7\nerror reason    1: no such folder", 0, "failed"),
        ("sge", "Following jobs do not exist:\n7", 1, "success"),
        ("lsf", "SSUSP", 0, "running"),
        ("lsf", "EXIT", 0, "failed"),
        ("lsf", "DONE", 0, "success"),
    ],
)
def test_a_schedulers_answer_becomes_a_status(scheduler, answer, code, status, pretend, capsys):
    script = f"echo '{answer}'; exit {code}"
    pretend(squeue=script, qstat=script, bjobs=script)
    job_status([scheduler, "7"])
    assert capsys.readouterr().out == f"{status}\n"


def test_a_job_is_looked_for_on_the_cluster_that_took_it(pretend, capsys):
    pretend(squeue='case "$*" in *"--jobs 7 --clusters far") echo CLUSTER: far; echo RUNNING; esac')
    job_status(["slurm", "7;far"])
    assert capsys.readouterr().out == "running\n"


@pytest.mark.parametrize("profile", sorted(ROOT.glob("profiles/*")), ids=lambda path: path.name)
def test_a_profile_groups_only_rules_that_exist(profile):
    source = "".join(path.read_text() for path in (ROOT / "workflow/rules").rglob("*.smk"))
    groups = yaml.safe_load((profile / "config.yaml").read_text()).get("groups", {})
    assert groups.keys() <= set(
        re.findall(r"^(?:rule|use rule \w+ as) (\w+)", source, re.MULTILINE)
    )


@pytest.mark.parametrize(
    ("name", "reply", "wanted"),
    [
        ("sge", "7", "mem_free=1000M,h_vmem=3500M"),
        ("lsf", "Job <7> is submitted to queue <short>.", "rusage[mem=1000MB]"),
    ],
)
def test_a_profile_submits_a_job_and_learns_its_id(name, reply, wanted, run, pretend):
    submit = SUBMIT.format(reply=reply)
    pretend(qsub=submit, bsub=submit, qstat=ENDED, bjobs=ENDED)
    output = run(
        "results/data/tiny.npz", "--workflow-profile", name, "--seconds-between-status-checks", "1"
    )
    assert wanted in Path("asked").read_text() and "with external jobid '7" in output


def test_a_submission_keeps_within_its_request_and_a_kill_doubles_that(run, pretend):
    pretend(qsub=SUBMIT.format(reply="7.server"), qstat=ENDED)
    compare(run, 4, Plain=300, Killed=300)
    options = ["--seconds-between-status-checks", "1", "--latency-wait", "0", "--retries", "1"]
    run("paper/scores.csv", "--workflow-profile", "pbs", "--group-components", "search=2", *options)
    assert re.findall(r"ncpus=.*short", Path("asked").read_text())[1:] == [
        "ncpus=4:mem=1200mb -l walltime=120 -q short",
        "ncpus=4:mem=2400mb -l walltime=240 -q short",
    ]
    on_nodes = Path("node.log").read_text()
    assert max(map(int, re.findall(r"Execute (\d+) jobs", on_nodes))) == 4
    assert re.findall(r"Provided resources: mem_mb\D+(\d+)", on_nodes) == ["1200", "2400"]
    assert pd.read_csv("paper/scores.csv")["accuracy"].notna().tolist() == [True] * 8


def test_a_gap_is_left_only_when_more_memory_cannot_help(run, tmp_path):
    compare(run, 2, Plain=100, Killed=100, Greedy=100, Doomed=100, Faulty=100)
    scratch = str(tmp_path / "scratch")
    options = ["--cores", "1", "--retries", "1", "--default-resources", f"tmpdir='{scratch}'"]
    assert "4 of the jobs failed" in run("paper/scores.csv", *options, succeeds=False)
    notes = {path.stem: path.read_text().splitlines() for path in Path().glob("*.attempts")}
    attempts = {name: len(lines) for name, lines in notes.items()}
    assert attempts == {"Plain": 2, "Killed": 3, "Greedy": 3, "Doomed": 4, "Faulty": 2}
    assert json.loads(notes["Plain"][0]) == [scratch, "1", "1"]


def test_ctrl_c_cancels_every_job_while_they_are_polled(run, pretend):
    for name in "abc":
        Path(f"{name}.npz").symlink_to("tiny.npz")
    run.configs = ["changes.yaml"]
    run.configure(sources={name: {"path": f"{name}.npz"} for name in "abc"}, datasets=[*"abc"])
    pretend(
        sbatch='echo >>asked; echo "$(wc -l <asked | tr -d " ");far"',
        # The poll stops at its second look at the last job, when all three have been submitted.
        squeue='echo "$@" >>polled; if [ "$(grep -c "jobs 3" polled)" = 2 ]; then'
        " echo >stopped; sleep 600; fi; echo PENDING",
        scancel='for id; do echo "$id on $SLURM_CLUSTERS"; done >>cancelled',
    )
    command = run.command(
        *(f"results/data/{name}.npz" for name in "abc"),
        *("--workflow-profile", "cluster-generic", "--seconds-between-status-checks", "1"),
        *("--cluster-generic-submit-cmd", "sbatch", "--cluster-generic-cancel-cmd", "scancel"),
        *("--cluster-generic-status-cmd", "sdlrepro job-status slurm"),
    )
    # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=run.env, process_group=0, preexec_fn=listen) as process:
        while process.poll() is None and not Path("stopped").exists():
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
    assert sorted(Path("cancelled").read_text().splitlines()) == [f"{n} on far" for n in "123"]
