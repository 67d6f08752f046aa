"""List the trials of the tuning stage."""

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Tuning, read_records
from sdlrepro.report.selection import tuning_rows
from sdlrepro.report.table import write_csv

with current_job() as job:
    write_csv(job.output[0], tuning_rows(read_records(job.input.tunings, Tuning)))
