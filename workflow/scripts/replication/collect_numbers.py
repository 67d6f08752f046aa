"""Define the numbers that the article quotes."""

from sdlrepro._base.files import write_text
from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.article import article_numbers


def run(job: Job) -> None:
    variants = read_records(job.input.variants, Score)
    write_text(job.output[0], article_numbers([*job.input.tables, *job.input.provenance], variants))
