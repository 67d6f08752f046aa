"""Order the points of the grid for one method."""

from sdlrepro._base.records import read_records, write_record
from sdlrepro.benchmark.records import GridPoint, ranked
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    write_record(job.output[0], ranked(read_records(job.input.points, GridPoint)))
