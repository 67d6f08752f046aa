"""Score one of the cheap search's best points with the settings of the final sets."""

from dataclasses import replace

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.dictionaries import cross_validate
from sdlrepro.benchmark.records import GridPoint, Tuning, shortlist
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    point = shortlist(read_record(job.input.ranking, list[GridPoint]))[int(job.wildcards.place) - 1]
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final | point.options)
    errors = cross_validate(data, settings, params.folds, params.seeds)
    write_record(job.output[0], replace(point, errors=errors))
