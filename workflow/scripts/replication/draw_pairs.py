"""Draw the survey's pairs of textures."""

from sdlrepro._base.records import write_record
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.survey.experiment import draw_pairs
from sdlrepro.replication.textures.album import TextureAlbum


def run(job: Job) -> None:
    album = TextureAlbum(job.params.names, job.input.raw, job.input.files)
    write_record(job.output[0], draw_pairs(album, job.params.screening))
