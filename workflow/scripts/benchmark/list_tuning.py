"""List the trials of the tuning stage."""

from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import Tuning
from sdlrepro.benchmark.report.searches import tuning_rows
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    write_csv(job.output[0], tuning_rows(read_records(job.input.tunings, Tuning)))
