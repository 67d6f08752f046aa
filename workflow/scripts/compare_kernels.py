"""Compare the two kernels under one condition."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.kernels import compare_kernels
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    write_record(job.output[0], compare_kernels(params.label, data, params.comparison, params.seed))
