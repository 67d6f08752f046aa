"""Train and score one variant."""

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.records import GridPoint, Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.variants.experiment import run_variant


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    tuned, points = read_record(job.input.tuned, Tuning).chosen, [params.point]
    if job.input.ranking:
        points = [point.options for point in read_record(job.input.ranking, list[GridPoint])]
    write_record(job.output[0], run_variant(params.label, data, params.variant, tuned, points))
