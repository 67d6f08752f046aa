"""Write Table 2."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import TextureRun, read_records
from sdlrepro.report.paper_tables import table2

with current_job() as job:
    table2(runs=read_records(job.input.runs, TextureRun), **job.params).write(stem(job.output[0]))
