"""Write the table of verdicts."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import ProbePoint, Score, TextureRun, read_lists, read_records
from sdlrepro.report.claims import (
    claims_table,
    digit_claims,
    extension_claims,
    probe_claims,
    texture_claims,
)
from sdlrepro.report.statistics import by_dataset

with current_job() as job:
    files, params = job.input, job.params
    table1 = by_dataset(read_records(files.scores, Score))
    groups = [
        *(digit_claims(name, scores, params.published[name]) for name, scores in table1.items()),
        texture_claims(read_records(files.textures, TextureRun), params.published_textures),
        probe_claims(params.probe_dataset, read_records(files.probe, ProbePoint)),
        extension_claims(read_records(files.variants, Score) + read_lists(files.kernels, Score)),
    ]
    claims_table(list(map(list, groups)), params.solver).write(stem(job.output[0]))
