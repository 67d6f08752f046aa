"""Train the sets of a grid's only point, and score their vote."""

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.records import Tuning
from sdlrepro.benchmark.sets import fit_set, score_sets
from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).final)
    sets = [fit_set(data.X_train, data.y_train, settings, seed) for seed in params.seeds]
    model = WorkflowModel(sets, data.schema)
    for one, path in zip(sets, job.output.sets, strict=True):
        save(one, path)
    save(model, job.output.model)
    write_record(job.output.score, score_sets(params.label, model, data))
