"""Write the table of extensions."""

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import Score, TextureRun, read_lists, read_records
from sdlrepro.report.extensions import extensions_table, taken_apart

with current_job() as job:
    scores = read_records(job.input.variants, Score) + read_lists(job.input.kernels, Score)
    for vote in read_records(job.input.votes, Score):
        scores += taken_apart(vote)
    textures = read_records(job.input.textures, TextureRun)
    extensions_table(scores, textures, job.params.solver).write(stem(job.output[0]))
