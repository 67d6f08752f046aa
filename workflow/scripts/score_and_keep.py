"""Fit one of our own estimators as a baseline, score it, and keep it."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.storage import save
from sdlrepro.estimators.workflow_model import WorkflowModel
from sdlrepro.experiments.baselines import fit_and_score
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    classifier = params.classifier.updated(read_record(job.input.tuned, Tuning).chosen)
    model, record = fit_and_score(params.label, classifier, data, params.max_train, params.seed)
    save(WorkflowModel([model], data.reading, classifier.preprocess), job.output.model)
    write_record(job.output.score, record)
