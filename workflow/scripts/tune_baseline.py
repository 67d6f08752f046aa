"""Choose one baseline's settings on one data set."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.baselines import search
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    trials, best = search(params.classifier, params.search, data, params.folds)
    write_record(job.output[0], Tuning(params.label, trials, best))
