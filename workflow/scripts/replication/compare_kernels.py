"""Compare the two kernels under one condition."""

from sdlrepro._base.records import write_record
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.kernels import compare_kernels


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    write_record(job.output[0], compare_kernels(params.label, data, params.comparison, params.seed))
