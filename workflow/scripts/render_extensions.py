"""Write the table of extensions."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import read_records
from sdlrepro.report.extensions import extensions_table, read_entries, set_entries

with current_job() as job:
    entries = read_entries(job.params.files)
    for name, score in read_records(job.params.sets).items():
        entries += set_entries(name, score)
    table = extensions_table(entries, read_records(job.params.textures), job.params.solver)
    table.write(stem(job.output[0]))
