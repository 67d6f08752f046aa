"""Learn the natural-image basis under one penalty."""

from sdlrepro._base.files import write_npz
from sdlrepro.experiments.natural import learn_basis
from sdlrepro.pipeline.jobs import current_job

with current_job() as job:
    atoms = learn_basis(job.params.basis, job.wildcards.penalty, job.params.seed)
    write_npz(job.output[0], {"atoms": atoms})
