"""Write Table 1."""

from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.table1 import table1
from sdlrepro.pipeline.jobs import Job, stem


def run(job: Job) -> None:
    table1(read_records(job.input.scores, Score), **job.params).write(stem(job.output[0]))
