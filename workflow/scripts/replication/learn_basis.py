"""Learn the natural-image basis under one penalty."""

from sdlrepro._base.files import write_npz
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.basis import learn_basis


def run(job: Job) -> None:
    atoms = learn_basis(job.params.basis, job.wildcards.penalty, job.params.seed)
    write_npz(job.output[0], {"atoms": atoms})
