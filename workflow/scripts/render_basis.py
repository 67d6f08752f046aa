"""Draw the natural-image bases."""

from sdlrepro._files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.report.figures import natural_basis

with current_job() as job:
    atoms = {penalty: read_npz(path)["atoms"] for penalty, path in job.input.items()}
    natural_basis(stem(job.output[0]), atoms)
