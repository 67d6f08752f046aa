"""Choose one method's penalties on one data set."""

import logging

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.dictionaries import tune
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    inherited = read_record(job.input.rec, Tuning).chosen if job.input.rec else {}
    search = (params.settings, params.search, params.folds, inherited)
    tuning = tune(params.label, data.X_train, data.y_train, *search)
    if tuning.falls_back:
        logging.getLogger("sdlrepro").warning("its REC start validates better, and is kept.")
    write_record(job.output[0], tuning)
