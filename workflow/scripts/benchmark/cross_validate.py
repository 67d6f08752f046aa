"""Score one method at one point of the grid."""

from dataclasses import replace

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.dictionaries import cross_validate
from sdlrepro.benchmark.records import GridPoint, Tuning
from sdlrepro.benchmark.signals import load_signals
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = load_signals(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    if params.skips_path:
        settings = replace(settings, mu=settings.mu[-1:])
    errors = cross_validate(data, settings, params.folds, params.seeds)
    point = GridPoint(params.label, settings.n_components, settings.kappa, errors)
    write_record(job.output[0], point)
