"""Choose one baseline's settings on one data set."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.baselines import tune_baseline
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    record = tune_baseline(
        data.X_train,
        data.y_train,
        params.method,
        params.grid,
        params.budget,
        params.preprocess,
        params.seed,
    )
    write_record(job.output[0], record)
