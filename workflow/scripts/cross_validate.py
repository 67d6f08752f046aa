"""Score one method at one point of the grid."""

from dataclasses import replace

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.dictionaries import cross_validate
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import GridPoint, Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    if params.skips_path:
        settings = replace(settings, mu=settings.mu[-1:])
    errors = cross_validate(data.X_train, data.y_train, settings, params.folds, params.seeds)
    point = GridPoint(params.label, settings.n_components, settings.kappa, errors)
    write_record(job.output[0], point)
