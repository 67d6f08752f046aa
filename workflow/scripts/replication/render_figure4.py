"""Draw Figure 4."""

from sdlrepro._base.files import read_npz
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.textures.figures import figure4


def run(job: Job) -> None:
    atoms = read_npz(job.input.atoms)
    figure4(stem(job.output[0]), atoms, job.params.solver, read_npz(job.input.images))
    figure4(stem(job.output[-1]), atoms, job.params.solver)
