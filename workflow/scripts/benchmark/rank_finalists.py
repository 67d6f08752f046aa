"""Order the points that were retrained at full length."""

from sdlrepro._base.records import read_record, read_records, write_record
from sdlrepro.benchmark.records import GridPoint, with_finalists
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    cheap = read_record(job.input.ranking, list[GridPoint])
    write_record(job.output[0], with_finalists(cheap, read_records(job.input.points, GridPoint)))
