"""Score one method at one point of the grid."""

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.dictionaries import score_point
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    point = score_point(params.label, data, settings, params.skips_path, params.folds, params.seeds)
    write_record(job.output[0], point)
