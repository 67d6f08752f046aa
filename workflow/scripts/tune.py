"""Choose one method's penalties on one data set."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.dictionaries import tune
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    inherited = read_record(job.input.rec, Tuning).chosen if job.input.rec else {}
    settings = params.settings.updated(inherited)
    trials, best = tune(data.X_train, data.y_train, settings, params.search, params.folds)
    write_record(job.output[0], Tuning(params.label, trials, best, inherited))
