"""Fit one baseline and score it."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.baselines import fit_and_score
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    classifier = params.classifier.updated(read_record(job.input.tuned, Tuning).chosen)
    _, record = fit_and_score(params.label, classifier, data, params.max_train, params.seed)
    write_record(job.output[0], record)
