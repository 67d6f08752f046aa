"""No result depends on what memory held before."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="glibc's malloc does the poisoning")
def test_every_poison_gives_the_same_results():
    # Small blocks that come from glibc's cache would not be poisoned.
    env = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    command = [sys.executable, Path(__file__).with_name("poisoned.py")]
    digests = subprocess.check_output(command, env=env, text=True).split()
    assert len(digests) == 4 and len(set(digests)) == 1
