import os
import subprocess
import sys

JOB = """
import numpy as np
from sdlrepro.learning.dictionary import update_by_blocks
print("ready", flush=True)
input()
update_by_blocks(np.eye(2), np.eye(2), np.eye(2), 1.0)
print(len(update_by_blocks.__wrapped__.stats.cache_misses))
"""


def test_of_jobs_that_start_together_only_one_compiles(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB], env=env, **pipes) for _ in range(2)]
    assert [job.stdout.readline() for job in jobs] == ["ready\n"] * 2
    for job in jobs:
        print(file=job.stdin, flush=True)
    assert sorted(int(job.communicate()[0]) for job in jobs) == [0, 1]
