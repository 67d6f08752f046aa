"""What a job used: which machine, how much of it, and which commit."""

import os
import platform
import re
import resource
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    cpu: str
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    commit: str | None


def usage_since(began: float) -> Usage:
    """Of this process. `began` is a reading of `time.perf_counter`."""
    cpu = _proc_field("cpuinfo", "model name") or platform.processor() or platform.machine()
    return Usage(cpu, time.perf_counter() - began, time.process_time(), peak_mb(), current_commit())


def peak_mb() -> float:
    """The most memory that this process has held."""
    # On Linux, ru_maxrss starts from the size of the process that forked the job.
    if peak := _proc_field("self/status", "VmHWM"):
        return int(peak.split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # macOS counts bytes


def _proc_field(file: str, name: str) -> str | None:
    with suppress(OSError):
        found = re.search(rf"^{name}\s*:\s*(.+)", Path("/proc", file).read_text(), re.MULTILINE)
        return found[1] if found else None
    return None


def current_commit() -> str | None:
    """The checkout's commit, marked if files differ from it; None for an installed wheel."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    command = ["git", "-C", os.fspath(root), "describe", "--always", "--dirty", "--abbrev=12"]
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
