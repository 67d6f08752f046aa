"""Order the points of the grid for one method."""

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import GridPoint, ranked, read_records, write_record

with current_job() as job:
    write_record(job.output[0], ranked(read_records(job.input.points, GridPoint)))
