"""Run the SVM probe at one μ."""

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.probe import probe
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    options = params.options | read_record(job.input.tuned)["best"]
    record = probe(data, float(job.wildcards.mu), options, params.svm_costs, params.seed)
    write_record(job.output[0], record)
