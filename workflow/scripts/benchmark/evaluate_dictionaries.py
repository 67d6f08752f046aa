"""Tune, train and try one dictionary method on one split."""

from functools import partial

from sdlrepro.benchmark.comparison.dictionary_column import train_dictionaries
from sdlrepro.benchmark.comparison.evaluating import evaluate
from sdlrepro.benchmark.comparison.results import Failure, save_result
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    train = partial(train_dictionaries, job.params.label, job.params.stages)
    save_result(job.output[0], evaluate(Dataset.load(job.input.data), job.params.draw, train))


def give_up(job: Job, reason: str) -> None:
    save_result(job.output[0], Failure(reason))
