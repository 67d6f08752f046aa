"""List one cell's predictions, and draw its confusion matrix and its surest mistakes."""

from sdlrepro._base.records import read_record
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.mistakes import Outcome
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job, stem


def run(job: Job) -> None:
    data, score = Dataset.load(job.input.data), read_record(job.input.score, Score)
    samples = data.test.padded()
    outcome = Outcome(
        job.params.title, score, samples, data.y_test, data.test.ids, data.class_names
    )
    outcome.write_predictions(job.output.predictions)
    outcome.write_confusion(job.output.counts)
    outcome.draw_confusion(stem(job.output.confusion))
    outcome.draw_mistakes(stem(job.output.mistakes))
