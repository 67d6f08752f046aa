"""Put one method's finished sets into one model, and score it."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import load, save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.experiments.sets import score_sets
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record

with current_job() as job:
    data = Dataset.load(job.input.data)
    model = WorkflowModel(list(map(load, job.input.models)), data.reading)
    save(model, job.output.model)
    write_record(job.output.score, score_sets(job.params.label, model, data))
