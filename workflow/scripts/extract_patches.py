"""Cut training, validation and test patches."""

from sdlrepro._files import read_npz, write_npz
from sdlrepro.data.patches import texture_patches
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    images, params = read_npz(job.input.images), job.params
    patches = texture_patches(
        [images["first"], images["second"]],
        images["names"].tolist(),
        n_train=params.n_train,
        train_seed=params.train_seed,
        test_seed=params.test_seed,
        **params.layout,
    )
    write_npz(job.output[0], vars(patches))
