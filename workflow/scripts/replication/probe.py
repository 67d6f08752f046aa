"""Run the SVM probe at one μ."""

from sdlrepro._base.records import read_record, write_record
from sdlrepro.benchmark.records import Tuning
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.probe.experiment import probe


def run(job: Job) -> None:
    data, params = Dataset.load(job.input.data), job.params
    settings = params.settings.updated(read_record(job.input.tuned, Tuning).chosen)
    point = probe(data, float(job.wildcards.mu), settings, params.svm_costs, params.seed)
    write_record(job.output[0], point)
