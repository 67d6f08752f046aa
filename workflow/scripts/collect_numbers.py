"""Define the numbers that the article quotes."""

from sdlrepro._base.files import write_text
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Score, read_records
from sdlrepro.report.article import article_numbers

with current_job() as job:
    variants = read_records(job.input.variants, Score)
    write_text(job.output[0], article_numbers([*job.input.tables, *job.input.provenance], variants))
