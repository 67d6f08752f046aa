"""Score one method at one point of the grid."""

from dataclasses import replace

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.dictionaries import cross_validate
from sdlrepro.benchmark.records import GridPoint, Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    if params.skips_path:
        settings = replace(settings, mu=settings.mu[-1:])
    errors = cross_validate(data.X_train, data.y_train, settings, params.folds, params.seeds)
    point = GridPoint(params.label, settings.n_components, settings.kappa, errors)
    write_record(job.output[0], point)
