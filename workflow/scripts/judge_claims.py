"""Write the table of verdicts."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import read_records
from sdlrepro.report.claims import (
    claims_table,
    digit_claims,
    extension_claims,
    probe_claims,
    texture_claims,
)
from sdlrepro.report.extensions import read_entries

with current_job() as job:
    params, textures = job.params, read_records(job.input.textures)
    groups = [
        *(
            digit_claims(name, scores, params.published[name])
            for name, scores in read_records(params.scores).items()
        ),
        texture_claims(params.names["textures"], textures, params.published_textures),
        probe_claims(params.names["probe"], read_records(job.input.probe)),
        extension_claims(read_entries(params.files)),
    ]
    claims_table(list(map(list, groups)), params.solver).write(stem(job.output[0]))
