"""Fit one baseline and score it."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.baselines import predict_baseline
from sdlrepro.experiments.scoring import score
from sdlrepro.experiments.splits import subsample
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    choice = read_record(job.input.tuned)["best"]
    rows = subsample(data.y_train, params.max_train, params.seed)
    predicted = predict_baseline(
        data.X_train[rows],
        data.y_train[rows],
        data.X_test,
        params.method,
        choice,
        params.preprocess,
    )
    record = {"m": len(rows), "options": choice} | score(predicted, data.y_test)
    write_record(job.output[0], record)
