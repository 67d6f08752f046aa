"""Train and score one variant."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.variants import run_variant
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    options = params.options | read_record(job.input.tuned)["best"]
    record = run_variant(data, params.variant, options, params.seed, job.threads)
    write_record(job.output[0], record)
