"""Read a pair of textures as grey levels."""

from sdlrepro._base.files import write_npz
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.replication.textures.album import TextureAlbum

with current_job() as job:
    album = TextureAlbum(job.params.names, job.input.raw, job.input.files)
    write_npz(
        job.output[0], {"first": album.read(0), "second": album.read(1), "names": album.names}
    )
