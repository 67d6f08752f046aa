"""Read a pair of textures as grey levels."""

from pathlib import Path

from sdlrepro._files import write_npz
from sdlrepro.data.bundled import bundled_image
from sdlrepro.data.images import read_grey
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    names, raw = job.params.names, job.input.raw
    files = [Path(raw, f"{name}.gif") for name in names] if raw else job.input.files
    first, second = map(read_grey, files) if files else map(bundled_image, names)
    write_npz(job.output[0], {"first": first, "second": second, "names": names})
