"""Choose one method's penalties on one data set."""

import logging

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.dictionaries import tune
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    inherited = read_record(job.input.rec, Tuning).chosen if job.input.rec else {}
    search = (params.settings, params.search, params.folds, inherited)
    tuning = tune(params.label, data, *search)
    if tuning.falls_back:
        logging.getLogger("sdlrepro").warning("its REC start validates better, and is kept.")
    write_record(job.output[0], tuning)
