"""Choose one baseline's settings on one data set."""

from sdlrepro._base.records import write_record
from sdlrepro.benchmark.baselines import search
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    trials, best = search(params.classifier, params.search, data, params.folds)
    write_record(job.output[0], Tuning(params.label, trials, best))
