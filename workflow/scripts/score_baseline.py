"""Fit one baseline and score it."""

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.baselines import fit
from sdlrepro.experiments.scoring import score
from sdlrepro.experiments.splits import subsample
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    classifier = params.classifier.updated(read_record(job.input.tuned, Tuning).chosen)
    rows = np.sort(subsample(data.y_train, params.max_train, params.seed))
    fitted = fit(classifier, data.X_train[rows], data.y_train[rows], data, params.seed)
    predicted = fitted.predict(data.X_test)
    record = score(params.label, len(rows), predicted, data.y_test, classifier.options)
    write_record(job.output[0], record)
