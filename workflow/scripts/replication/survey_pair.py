"""Run Table 2's experiment on one of the survey's pairs."""

from sdlrepro._base.records import read_record, write_record
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.survey.experiment import survey_pair
from sdlrepro.replication.survey.records import Screened
from sdlrepro.replication.textures.album import TextureAlbum


def run(job: Job) -> None:
    params = job.params
    album = TextureAlbum(params.names, job.input.raw, job.input.files)
    drawn = [pair for pair in read_record(job.input.screened, list[Screened]) if pair.is_drawn]
    pair = drawn[int(job.wildcards.number) - 1]
    write_record(
        job.output[0], survey_pair(album, pair, params.cutting, params.searches, params.seed)
    )
