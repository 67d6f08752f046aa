"""Draw one cell's confusion matrix and its surest mistakes, on the first split."""

from dataclasses import replace

from sdlrepro.benchmark.comparison.results import Failure, load_result
from sdlrepro.benchmark.report.mistakes import Outcome
from sdlrepro.benchmark.report.style import styled_figure
from sdlrepro.benchmark.scoring import certainty, score
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, result = Dataset.load(job.input.data), load_result(job.input.result)
    if isinstance(result, Failure):
        for path in job.output:
            with styled_figure(path, 0.8) as figure:
                figure.suptitle(
                    f"{job.params.title} failed: {result.reason[:300]}", size=8, wrap=True
                )
        return
    record = score(job.params.label, result.n_train, result.predicted, result.y, {})
    if result.has_scores:
        record = replace(
            record, certainty=certainty(result.scores[record.wrong], result.are_probabilities)
        )
    samples = data.schema.standardised(data.samples[result.rows]).padded()
    inputs = data.inputs[result.rows]
    outcome = Outcome(job.params.title, record, samples, result.y, inputs, data.class_names)
    outcome.draw_confusion(job.output.confusion)
    outcome.draw_mistakes(job.output.mistakes)
