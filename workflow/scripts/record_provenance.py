"""Record the code, config, data and cost behind the inputs."""

from sdlrepro._base.records import write_record
from sdlrepro.pipeline.jobs import Job
from sdlrepro.pipeline.provenance import provenance


def run(job: Job) -> None:
    write_record(job.output[0], provenance(job.input.artifacts, job.origins, job.params.config))
