"""Say how this run differs from the reference run."""

import sys
from pathlib import Path

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.report.verify import compare

with current_job() as job:
    lines, agrees = compare(Path(job.input[0]).parent, Path(job.params.reference))
    for stream in (sys.stdout, sys.__stdout__):
        print(*lines, sep="\n", file=stream, flush=True)
    if not agrees:
        raise ValueError(f"this run differs from {job.params.reference} beyond tolerance.")
