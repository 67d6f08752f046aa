"""Record the code, config, data and cost behind the inputs."""

from pathlib import Path

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.pipeline.provenance import provenance
from sdlrepro.records import write_record

with current_job() as job:
    write_record(job.output[0], provenance(list(job.input), Path(job.params.logs), job.config))
