"""Put one method's finished sets into one model, and score it."""

from sdlrepro._base.records import write_record
from sdlrepro.benchmark.sets import score_sets
from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import load, save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data = Dataset.load(job.input.data)
    model = WorkflowModel(list(map(load, job.input.models)), data.schema)
    save(model, job.output.model)
    write_record(job.output.score, score_sets(job.params.label, model, data))
