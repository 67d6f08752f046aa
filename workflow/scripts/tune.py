"""Choose one method's penalties on one data set."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.digits import tune_method
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    options = params.options | (read_record(job.input.rec)["best"] if job.input.rec else {})
    record = tune_method(
        data.X_train, data.y_train, params.method, options, params.grid, params.tuning, params.seed
    )
    write_record(job.output[0], record)
