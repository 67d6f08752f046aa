"""Read a pair of textures as grey levels."""

from pathlib import Path

from sdlrepro._files import write_npz
from sdlrepro.data.bundled import bundled_image
from sdlrepro.data.images import read_grey
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    [(kind, names)] = job.params.source.items()
    if kind == "bundled":
        images = [bundled_image(name) for name in names]
    elif kind == "brodatz":
        images = [read_grey(Path(job.input.raw, f"{name}.gif")) for name in names]
    else:
        images = [read_grey(Path(name).expanduser()) for name in names]
    write_npz(job.output[0], {"first": images[0], "second": images[1], "names": names})
