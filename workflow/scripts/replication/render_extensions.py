"""Write the table of extensions."""

from sdlrepro._base.records import read_lists, read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.statistics import by_dataset
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.textures.records import TextureRun, TextureVariantRun
from sdlrepro.replication.variants.table import extensions_table, taken_apart


def run(job: Job) -> None:
    scores = read_records(job.input.variants, Score) + read_lists(job.input.kernels, Score)
    for row in by_dataset(read_records(job.input.votes, Score)).values():
        scores += taken_apart(row["SDL-D L"])
    variants = read_records(job.input.texture_variants, TextureVariantRun)
    pairs = read_records(job.input.textures, TextureRun)
    extensions_table("Beyond the paper", scores, variants, pairs, **job.params).write(
        stem(job.output[0])
    )
