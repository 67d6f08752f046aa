"""Draw the survey's pairs of textures."""

from sdlrepro.experiments.survey import draw_pairs
from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import write_record
from sdlrepro.replication.textures.album import TextureAlbum

with current_job() as job:
    album = TextureAlbum(job.params.names, job.input.raw, job.input.files)
    write_record(job.output[0], draw_pairs(album, job.params.screening))
