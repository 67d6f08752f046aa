"""Order the grid for one method."""

from sdlrepro.experiments.ranking import rank_pairs
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_record, write_record

with current_job() as job:
    scores = [read_record(path) for path in job.input.scores]
    write_record(job.output[0], {"pairs": rank_pairs(scores, job.params.method)})
