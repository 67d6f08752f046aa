"""Read a pair of textures as grey levels."""

from sdlrepro._base.files import write_npz
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.textures.album import TextureAlbum


def run(job: Job) -> None:
    album = TextureAlbum(job.params.names, job.input.raw, job.input.files)
    write_npz(
        job.output[0], {"first": album.read(0), "second": album.read(1), "names": album.names}
    )
