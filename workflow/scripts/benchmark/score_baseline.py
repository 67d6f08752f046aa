"""Fit one baseline and score it. If it is an estimator of ours, keep it."""

from sdlrepro._base.importing import import_named
from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.baselines import fit_and_score
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    classifier = params.classifier.updated(read_record(job.input.tuned, Tuning).chosen)
    model, record = fit_and_score(params.label, classifier, data, params.max_train, params.seed)
    if job.output.get("model"):  # by name, so that other columns do not depend on this code
        save, WorkflowModel = map(import_named, params.code[1:])
        save(WorkflowModel([model], data.schema, classifier.preprocess), job.output.model)
    write_record(job.output.score, record)
