"""Which code a job is found to run."""

import json
import subprocess
import sys
from importlib import metadata

import pytest

PRINT = """
import json, pathlib, sys
from sdlrepro.pipeline.fingerprint import fingerprint
print(json.dumps(fingerprint(pathlib.Path("job/script.py"), tuple(sys.argv[1:]))))
assert not {"numba", "numpy", "mine"} & sys.modules.keys()
"""


@pytest.fixture
def fingerprint(tmp_path):
    def fingerprint(script="", *named, **files):
        for name, source in ({"job/script": script} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.py").write_text(source)
        command = [sys.executable, "-P", "-c", PRINT, *named]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    return fingerprint


def test_only_the_syntax_counts(fingerprint):
    plain = fingerprint("def f(x):\n    return x + 1\n")
    assert fingerprint('"""A."""\n\n# b\ndef f( x ):\n  """C."""\n  return (x + 1)  # d') == plain
    assert fingerprint("def f(x):\n    return x + 2\n") != plain
    assert fingerprint("# from sdlrepro import load\n'import numpy'").keys() == {"script"}


@pytest.mark.parametrize(
    "script",
    [
        "from sdlrepro import SDLClassifier",
        "from sdlrepro import (\n    SDLClassifier as Ours,\n)",
        "from sdlrepro import *",
        "import sdlrepro",
        "import sdlrepro.learning.training as training",
        "from sdlrepro.learning import training",
        "def later():\n    from sdlrepro.estimators.classifier import SDLClassifier",
    ],
)
def test_every_form_of_import_reaches_the_solver(fingerprint, script):
    assert {"sdlrepro.learning.stochastic", "sdlrepro.coding.support"} <= fingerprint(script).keys()


def test_a_public_name_brings_only_its_own_code(fingerprint):
    found = fingerprint("from sdlrepro import sparse_code")
    assert "sdlrepro.coding.support" in found and found["numba"] == metadata.version("numba")
    assert not [name for name in found if "learning" in name or "plotting" in name]


def test_a_users_modules_are_followed_through_their_imports(fingerprint):
    files = {
        "mine/__init__": "",
        "mine/method": "from . import near\nfrom .deep.far import x\nimport helper, absent",
        "mine/near": "from sklearn.svm import SVC",
        "mine/deep/far": "from ..near import SVC",
        "mine/unused": "",
        "helper": "import os",
    }
    before = fingerprint("", "mine.method.Mine", **files)
    ours = {"script", "mine", "mine.method", "mine.near", "mine.deep.far", "helper"}
    assert before.keys() == ours | {"sklearn"}
    after = fingerprint("", "mine.method.Mine", helper="SCALE = 2")
    assert [name for name in before if before[name] != after[name]] == ["helper"]


def test_a_package_installed_from_a_folder_counts_by_its_source(fingerprint, tmp_path):
    record = tmp_path / "mine-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (record / "RECORD").write_text("mine.py,,\n")
    assert fingerprint("", "mine.Mine", mine="A = 1")["mine"] == "1.0"
    (record / "direct_url.json").write_text("{}")
    assert fingerprint("", "mine.Mine") != fingerprint("", "mine.Mine", mine="A = 2")
    (record / "INSTALLER").write_text("conda\n")  # whose packages all have a direct_url.json
    assert fingerprint("", "mine.Mine")["mine"] == "1.0"


def test_stubs_that_go_round_in_circles_and_very_long_sums_are_followed(fingerprint, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.pyi").write_text("from .deep.deep import deep")
    files = {"mine/__init__": "", "mine/deep/deep": "x = " + " + ".join("1" * 700)}
    assert "mine.deep.deep" in fingerprint("import mine", "mine.deep", **files)
