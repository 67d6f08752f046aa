"""`sdlrepro job-status`: ask a scheduler about one job, in the words that Snakemake expects.

A job that the scheduler no longer lists counts as a success. Snakemake then looks for its outputs,
which are whole or absent, and retries the job if they are absent.
"""

import argparse
import re
import subprocess
import sys
from typing import NamedTuple

_TIMEOUT_SECONDS = 60


class Scheduler(NamedTuple):
    """A command that takes a job's id, and patterns in what it prints."""

    command: list[str]
    failed: str
    ended: str


SCHEDULERS = {
    "slurm": Scheduler(
        ["squeue", "--noheader", "--states=all", "--format=%T", "--jobs"],
        failed=r"^(BOOT_FAIL|CANCELLED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)$",
        ended=r"^COMPLETED$|Invalid job id|\A(CLUSTER: \S+)?\Z",
    ),
    "pbs": Scheduler(
        ["qstat", "-f"],
        failed=r"(?s)job_state = [CF].*[Ee]xit_status = (?!0\b)",
        ended=r"job_state = [CF]|Job has finished|Unknown Job Id",
    ),
    # A job that could not start stays in the queue, with the reason.
    "sge": Scheduler(["qstat", "-j"], failed=r"^error reason", ended=r"jobs do not exist"),
    "lsf": Scheduler(
        ["bjobs", "-noheader", "-o", "stat"], failed=r"^(EXIT|ZOMBI)", ended=r"^DONE|is not found"
    ),
}


def job_status(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="sdlrepro job-status", description=__doc__)
    parser.add_argument("scheduler", choices=SCHEDULERS)
    parser.add_argument("job_id")
    given = parser.parse_args(arguments)
    scheduler = SCHEDULERS[given.scheduler]
    job, _, cluster = given.job_id.partition(";")  # `sbatch --parsable` may name the cluster
    if not re.fullmatch(r"\d[\w.\[\]@-]*", job):
        sys.exit(f"{given.job_id!r} is not a job's id. The submit command must print only the id.")
    command = [*scheduler.command, job] + ["--clusters", cluster] * bool(cluster)
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    except OSError as error:
        sys.exit(f"{scheduler.command[0]}: {error.strerror}. Is this a {given.scheduler} cluster?")
    except subprocess.TimeoutExpired:
        answer = subprocess.CompletedProcess([], 1, "", "no answer")
    text = (answer.stdout + answer.stderr).strip()
    if re.search(scheduler.failed, text, re.MULTILINE):
        print("failed")
    elif re.search(scheduler.ended, text, re.MULTILINE):
        print("success")
    else:
        if answer.returncode:  # the scheduler is busy or down; the job may well be running
            print(f"{scheduler.command[0]}: {text}", file=sys.stderr)
        print("running")
    return 0
