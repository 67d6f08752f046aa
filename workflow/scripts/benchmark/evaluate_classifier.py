"""Tune, train and try one classifier on one split."""

from sdlrepro.benchmark.baselines import Fitted, fit_all, search
from sdlrepro.benchmark.comparison.evaluating import evaluate
from sdlrepro.benchmark.comparison.results import Failure, save_result
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    params = job.params

    def train(data: Dataset) -> Fitted:
        trials, best = search(params.classifier, params.search, data, params.folds)
        chosen = params.classifier.updated({} if best is None else trials[best].choice)
        return fit_all(chosen, data, params.max_train, params.seed)

    save_result(job.output[0], evaluate(Dataset.load(job.input.data), params.draw, train))


def give_up(job: Job, reason: str) -> None:
    save_result(job.output[0], Failure(reason))
