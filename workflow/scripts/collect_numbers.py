"""Define the numbers that the article quotes."""

from pathlib import Path

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_text
from sdlrepro.report.article import article_numbers
from sdlrepro.report.extensions import read_entries

with current_job() as job:
    paper = Path(job.output[0]).parent
    write_text(job.output[0], article_numbers(paper, read_entries(job.params.files)))
