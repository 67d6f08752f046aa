"""Cut textures into labelled squares."""

from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.ours.crops import crops_of
from sdlrepro.replication.textures.album import TextureAlbum


def run(job: Job) -> None:
    album = TextureAlbum(job.params.names, job.input.raw, job.input.files)
    crops_of(album, job.params.side).save(job.output[0])
