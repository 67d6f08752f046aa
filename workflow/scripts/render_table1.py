"""Write Table 1."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import read_records
from sdlrepro.report.paper_tables import table1

with current_job() as job:
    table1(read_records(job.params.scores), job.params.about, job.params.solver).write(
        stem(job.output[0])
    )
