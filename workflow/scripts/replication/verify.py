"""Say how this run differs from the reference run."""

import sys
from pathlib import Path

from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.verify import compare


def run(job: Job) -> None:
    reference = Path(job.input.files[0]).parent
    lines, agrees = compare(job.input.ours, reference, job.params.only)
    for stream in (sys.stdout, sys.__stdout__):
        print(*lines, sep="\n", file=stream, flush=True)
    if not agrees:
        raise ValueError(f"this run differs from {reference} beyond tolerance.")
