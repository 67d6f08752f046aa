"""List one cell's predictions, and draw its confusion matrix and its surest mistakes."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import Score, read_record
from sdlrepro.report.mistakes import Outcome

with current_job() as job:
    data, score = Dataset.load(job.input.data), read_record(job.input.score, Score)
    samples = data.X_test.reshape(-1, *data.sample_shape)
    outcome = Outcome(
        job.params.title, score, samples, data.y_test, data.test_inputs, data.class_names
    )
    outcome.write_predictions(job.output.predictions)
    outcome.write_confusion(job.output.counts)
    outcome.draw_confusion(stem(job.output.confusion))
    outcome.draw_mistakes(stem(job.output.mistakes))
