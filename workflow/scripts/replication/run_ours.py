"""Tune, train and test one method of our study on one draw."""

from sdlrepro._base.importing import import_named
from sdlrepro._base.records import write_record
from sdlrepro.benchmark.baselines import Fitted, fit_all, search
from sdlrepro.benchmark.comparison.evaluating import evaluate
from sdlrepro.benchmark.comparison.results import save_result
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    params = job.params
    for name in params.code:  # before the clock starts
        import_named(name)

    def train(data: Dataset) -> Fitted:
        tuning = Tuning(params.label, *search(params.classifier, params.search, data, params.folds))
        write_record(job.output.tuning, tuning)
        return fit_all(params.classifier.updated(tuning.chosen), data, None, params.folds.seed)

    result = evaluate(Dataset.load(job.input.data), params.draw, train, with_scores=False)
    save_result(job.output.result, result)
