"""Train and score one variant."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.variants import run_variant
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, tuned = Dataset.load(job.input.data), read_record(job.input.tuned, Tuning).chosen
    write_record(job.output[0], run_variant(job.params.label, data, job.params.variant, tuned))
