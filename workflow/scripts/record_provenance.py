"""Record the code, config, data and cost behind the inputs."""

from pathlib import Path

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.pipeline.origins import Origins
from sdlrepro.pipeline.provenance import provenance
from sdlrepro.records import write_record

with current_job() as job:
    origins = Origins(Path(job.config["output"]))
    write_record(job.output[0], provenance(job.input.artifacts, origins, job.params.config))
