"""Copy a model out of the cache of results."""

import shutil

from sdlrepro._base.files import atomic_path
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    with atomic_path(job.output[0]) as copy:
        shutil.copyfile(job.input.model, copy)
