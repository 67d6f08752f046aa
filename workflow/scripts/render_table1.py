"""Write Table 1."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import Score, read_records
from sdlrepro.report.paper_tables import table1

with current_job() as job:
    table1(read_records(job.input.scores, Score), **job.params).write(stem(job.output[0]))
