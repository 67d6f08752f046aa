"""Write Table 2."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import read_records
from sdlrepro.report.paper_tables import table2

with current_job() as job:
    table = table2(
        job.params.name, read_records(job.input), job.params.published, job.params.solver
    )
    table.write(stem(job.output[0]))
