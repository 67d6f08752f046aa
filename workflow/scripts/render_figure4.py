"""Draw Figure 4."""

from sdlrepro._base.files import read_npz
from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.report.figures import figure4

with current_job() as job:
    atoms = read_npz(job.input.atoms)
    figure4(stem(job.output[0]), atoms, job.params.solver, read_npz(job.input.images))
    figure4(stem(job.output[-1]), atoms, job.params.solver)
