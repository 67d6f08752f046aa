"""Cut training, validation and test patches."""

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.textures.patches import texture_patches


def run(job: Job) -> None:
    images = read_npz(job.input.images)
    textures, names = [images["first"], images["second"]], images["names"].tolist()
    write_npz(job.output[0], vars(texture_patches(textures, names, **vars(job.params.cutting))))
