"""Run the SVM probe at one μ."""

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.probe import probe
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_record, write_record

with current_job() as job:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).chosen)
    point = probe(data, float(job.wildcards.mu), settings, params.svm_costs, params.seed)
    write_record(job.output[0], point)
