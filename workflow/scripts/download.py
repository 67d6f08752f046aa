"""Fetch one source's files."""

import logging
import os
import shutil
from pathlib import Path

from sdlrepro._base.files import atomic_path
from sdlrepro.benchmark.sources.download import fetch
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    # Not parameters: where the files come from must not make anything rerun.
    mirror = os.environ.get("SDLREPRO_MIRROR") or job.config["mirror"]
    mirror = mirror if job.params.is_mirrored else None
    cache = Path(job.config["downloads"])
    for name, sha256 in job.params.checksums.items():
        logging.getLogger("sdlrepro").info("fetching %s", name)
        cached = fetch(name, cache / name, sha256, job.params.urls, mirror=mirror)
        with atomic_path(Path(job.output[0], Path(name).name)) as copy:
            shutil.copyfile(cached, copy)
