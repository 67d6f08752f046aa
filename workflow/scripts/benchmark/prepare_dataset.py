"""Read a labelled data set into one .npz."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from sdlrepro._base.importing import import_named
from sdlrepro.benchmark.sources.archives import unpacked
from sdlrepro.data.labelled import census, check_centring
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    params, [reader] = job.params, job.params.code
    with TemporaryDirectory() as folder:
        path = job.input.raw or next(iter(job.input.files), "")  # a bundled set has neither
        if params.within:
            path = unpacked(next(Path(path).glob("[!.]*")), params.within, Path(folder))
        data = import_named(reader)(path, params.test_fraction, params.seed, **params.options)
    if params.centred_unasked:
        check_centring(path, data)
    # Users should see at once what their files gave.
    level = logging.WARNING if job.input.files or params.within else logging.INFO
    logging.getLogger("sdlrepro").log(level, census(data))
    params.checks.check(data)
    data.save(job.output[0])
