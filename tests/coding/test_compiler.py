import os
import subprocess
import sys

import pytest
from filelock import FileLock

pytestmark = pytest.mark.slow

JOB = """
import numpy as np
from sdlrepro.learning.dictionary import _update_atoms
print("ready", flush=True)
input()
_update_atoms(np.eye(2), np.eye(2), np.eye(2), 1.0, 0, 2)
print(len(_update_atoms.__wrapped__.stats.cache_misses))
"""


def test_of_jobs_that_start_together_only_one_compiles(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB], env=env, **pipes) for _ in range(2)]
    assert [job.stdout.readline() for job in jobs] == ["ready\n"] * 2
    for job in jobs:
        print(file=job.stdin, flush=True)
    assert sorted(int(job.communicate()[0]) for job in jobs) == [0, 1]


def run_job(cache, prelude="", **env):
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | env
    job = prelude + JOB.replace(
        "np.eye(2), np.eye(2), np.eye(2)", "D := np.eye(2), D + 0, D[::-1] + 0"
    )
    job = job.rpartition("print")[0] + "assert D[0, 1] == 1"
    options = {"input": "\n", "env": env, "text": True, "capture_output": True}
    return subprocess.run([sys.executable, "-c", job], **options)


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_passed_over_and_then_mended(tmp_path, damaged):
    assert run_job(tmp_path).returncode == 0
    [file] = tmp_path.rglob(damaged)
    file.write_bytes(file.read_bytes()[:40])
    assert run_job(tmp_path).returncode == 0
    assert not file.exists()


@pytest.mark.parametrize(
    "fault",
    [
        # Root may write anywhere, so numba's test of a folder is made to fail.
        "import tempfile; tempfile.TemporaryFile = lambda **_: open('/dev/null/x')",
        "import fcntl; fcntl.flock = lambda *_: open('/dev/null/x')",
        "import os; os.replace = lambda *_: open('/dev/null/x')",
    ],
)
def test_a_cache_that_cannot_be_written_or_locked_is_done_without(tmp_path, fault):
    done = run_job(tmp_path, fault)
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_job_that_dies_or_stops_while_it_compiles_blocks_no_other(tmp_path):
    without_flock = (
        "import errno, fcntl\n"
        "def flock(*_): raise OSError(errno.ENOSYS, 'not on this file system')\n"
        "fcntl.flock = flock\n"
    )
    die = "import numba, os; numba.core.dispatcher.Dispatcher.compile = lambda *_: os._exit(9)"
    assert run_job(tmp_path, without_flock + die).returncode == 9
    [folder] = tmp_path.glob("learning_*")
    # A soft lock names its holder, whose death no other node could see.
    assert not any(file.read_text() for file in folder.glob("kernels.lock"))
    assert run_job(tmp_path, without_flock).returncode == 0
    with FileLock(folder / "kernels.lock"):
        impatient = "from sdlrepro.coding import compiler; compiler._PATIENCE_SECONDS = 0"
        assert run_job(tmp_path, impatient).returncode == 0


def test_without_the_compiler_the_message_says_so(tmp_path):
    assert "Unset NUMBA_DISABLE_JIT" in run_job(tmp_path, NUMBA_DISABLE_JIT="1").stderr
