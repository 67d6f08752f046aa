"""List the trials of the extensions and of the textures."""

from sdlrepro._base.records import read_lists, read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.searches import search_rows
from sdlrepro.replication.survey.records import SurveyedPair
from sdlrepro.replication.textures.records import TextureRun, TextureVariantRun


def run(job: Job) -> None:
    scores = read_records(job.input.variants, Score) + read_lists(job.input.kernels, Score)
    runs, seen = [], list[tuple[str, int]]()
    for run in read_records(job.input.textures, TextureRun):
        seen.append((run.dataset, run.m))
        runs.append(("textures", f"m = {run.m}, seed {seen.count(seen[-1])}", run))
    for one in read_records(job.input.texture_variants, TextureVariantRun):
        runs.append((one.label.experiment, one.label.variant, one.run))
    for pair in read_records(job.input.survey, SurveyedPair):
        runs += [("survey", f"m = {run.m}", run) for run in pair.runs]
    write_csv(job.output[0], search_rows(scores, runs))
