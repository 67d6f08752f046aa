"""The frame around each job: its log, its error message, and what it cost."""

import logging
import os
import platform
import re
import resource
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from sdlrepro.records import Record, write_record

USAGE_SUFFIX = ".usage.json"


@contextmanager
def current_job() -> Iterator[Any]:
    """Yield the object that Snakemake gives a script, and send the script's output to its log.

    Bad input and failed writes also reach the console, without a traceback.
    """
    job = sys.modules["__main__"].snakemake
    title = " ".join([job.rule, *(f"{key}={value}" for key, value in job.wildcards.items())])
    log_path, began = Path(job.log[0]), time.perf_counter()
    try:
        with (
            log_path.open("w", buffering=1, encoding="utf-8") as stream,
            redirect_stdout(stream),
            redirect_stderr(stream),
            threadpool_limits(1),
        ):
            logging.basicConfig(stream=stream, format="%(asctime)s %(message)s")
            log = logging.getLogger("sdlrepro")
            log.setLevel(logging.INFO)
            log.info("started %s", title)
            try:
                yield job
            except Exception:
                with suppress(OSError):
                    traceback.print_exc()
                raise
            usage = _usage(job, time.perf_counter() - began)
            write_record(log_path.with_suffix(USAGE_SUFFIX), usage)
            log.info("finished in %.1f s", usage["wall_seconds"])
    except (ValueError, OSError) as error:
        sys.exit(f"\n{title}: {error}\n")


def stem(path: str) -> str:
    """The path without its suffix, which a table or figure shares with its other formats."""
    return os.fspath(Path(path).with_suffix(""))


def _usage(job: Any, wall_seconds: float) -> Record:
    return {
        "rule": job.rule,
        "inputs": list(job.input),
        "outputs": list(job.output),
        "cpu": _cpu_name(),
        "wall_seconds": wall_seconds,
        "cpu_seconds": time.process_time(),
        "peak_mb": _peak_mb(),
        "commit": current_commit(),
    }


def _cpu_name() -> str:
    return _proc_field("cpuinfo", "model name") or platform.processor() or platform.machine()


def _peak_mb() -> float:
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
