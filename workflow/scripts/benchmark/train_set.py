"""Train the set of one rank."""

from sdlrepro._base.records import read_record
from sdlrepro.benchmark.records import GridPoint, Tuning
from sdlrepro.benchmark.sets import fit_set
from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import save
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    point = read_record(job.input.ranking, list[GridPoint])[int(job.wildcards.rank) - 1]
    settings = settings.updated(point.options)
    save(fit_set(data.X_train, data.y_train, settings, params.seed), job.output[0])
