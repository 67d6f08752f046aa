"""List one data set's splits, and each column's predictions and scores by class."""

from sdlrepro._base.files import write_text
from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.benchmark.comparison.listings import class_rows, prediction_rows, split_rows
from sdlrepro.benchmark.comparison.results import Result, load_result
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, draws, results = Dataset.load(job.input.data), job.params.draws, {}
    loaded = map(load_result, job.input.results)
    for method, path in zip(job.params.methods, job.output.predictions, strict=True):
        results[method] = [(draw, one) for draw in draws if isinstance(one := next(loaded), Result)]
        write_text(path, csv_text(prediction_rows(data, draws[0], results[method])))
    write_text(job.output.classes, csv_text(class_rows(data, draws[0], results)))
    write_text(job.output.splits, csv_text(split_rows(data, draws)))
