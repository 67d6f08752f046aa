import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from filelock import FileLock
from forked import run_forked
from sklearn.datasets import load_digits

ROOT = Path(__file__).parents[2]


def pytest_collection_modifyitems(items):
    for item in items:
        if {"fresh", "fresh_for_module", "finished"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.slow)


class Run:
    """A folder in which the tiny config runs."""

    def __init__(self, folder):
        self.folder, self.configs = folder, [ROOT / "tests/workflow/tiny.yaml", "changes.yaml"]
        self.env = {k: v for k, v in os.environ.items() if k != "SDLREPRO_MIRROR"}
        self.use_code(ROOT)

    def use_code(self, root):
        self.root = root
        self.env["PYTHONPATH"] = os.pathsep.join([str(root), str(ROOT / "tests/workflow/audit")])

    def copy(self, parent):
        return Run(shutil.copytree(self.folder, parent / "a folder"))

    def configure(self, **changes):
        (self.folder / "changes.yaml").write_text(yaml.safe_dump(changes, sort_keys=False))

    def command(self, *arguments):
        return [sys.executable, "-m", "sdlrepro", "run", *arguments, "--configfile", *self.configs]

    def __call__(self, *arguments, succeeds=True, **options):
        command = self.command(*arguments)
        if options:
            options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            done = subprocess.run(command, cwd=self.folder, env=self.env, **options)
            status, console = done.returncode, done.stdout
        else:
            status, console = run_forked(command[4:], self.folder, self.env)
        assert (status == 0) == succeeds, console[-4000:]
        undeclared = self.folder / "undeclared.txt"  # see audit/sitecustomize.py
        assert not undeclared.exists(), undeclared.read_text()
        return console

    def planned(self, *arguments):
        """The number of jobs of each rule that a run would start."""
        table = self(*arguments, "--dry-run", "--quiet", "rules").partition("Job stats:")[2]
        rows = [line.split() for line in table.partition("total")[0].splitlines()]
        return {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}

    def csvs(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("paper/*.csv")}


def fresh_run(folder):
    folder.mkdir()
    digits = load_digits(n_class=10)
    keep = np.flatnonzero(np.isin(digits.target, [3, 8, 9]))[:150]
    X, y = digits.images[keep], digits.target[keep]
    np.savez(folder / "tiny.npz", X_train=X[:90], y_train=y[:90], X_test=X[90:], y_test=y[90:])
    run = Run(folder)
    run.configure(seed=1)
    return run


@pytest.fixture
def fresh(tmp_path):
    return fresh_run(tmp_path / "a folder")


@pytest.fixture(scope="module")
def fresh_for_module(tmp_path_factory):
    return fresh_run(tmp_path_factory.mktemp("module") / "a folder")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """One whole run on two cores, which all workers share. Tests that change it use `rerun`."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(base / "finished.lock"):
        if not (base / "a folder/paper/provenance.json").exists():
            fresh_run(base / "a folder")("--cores", "2")
    return Run(base / "a folder")


@pytest.fixture
def rerun(finished, tmp_path):
    return finished.copy(tmp_path)
