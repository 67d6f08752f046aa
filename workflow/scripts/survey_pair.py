"""Run Table 2's experiment on one of the survey's pairs."""

from sdlrepro.experiments.survey import survey_pair
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import Screened, read_record, write_record
from sdlrepro.replication.textures.album import TextureAlbum

with current_job() as job:
    params = job.params
    album = TextureAlbum(params.names, job.input.raw, job.input.files)
    drawn = [pair for pair in read_record(job.input.screened, list[Screened]) if pair.is_drawn]
    pair = drawn[int(job.wildcards.number) - 1]
    write_record(
        job.output[0], survey_pair(album, pair, params.patching, params.searches, params.seed)
    )
