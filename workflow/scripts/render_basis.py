"""Draw the natural-image bases."""

from sdlrepro._base.files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.report.figures import natural_basis

with current_job() as job:
    atoms = {penalty: read_npz(job.input[penalty])["atoms"] for penalty in ("l1", "log")}
    natural_basis(stem(job.output[0]), atoms)
