"""Write the table of verdicts."""

from sdlrepro._base.records import read_lists, read_records
from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.statistics import by_dataset
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication import claims
from sdlrepro.replication.probe.records import ProbePoint
from sdlrepro.replication.survey.records import SurveyedPair
from sdlrepro.replication.textures.records import TextureRun, TextureVariantRun
from sdlrepro.replication.verdicts import Claim, claims_table


def run(job: Job) -> None:
    files, params = job.input, job.params
    table1 = by_dataset(read_records(files.scores, Score))
    variants, printed = read_records(files.variants, Score), params.published_textures
    texture_variants = read_records(files.texture_variants, TextureVariantRun)
    pairs = [pair.runs for pair in read_records(files.survey, SurveyedPair)]
    one_pair = list(claims.texture_claims(read_records(files.textures, TextureRun), printed))

    counted = list[Claim]()
    for name, cells in table1.items():
        counted += claims.digit_claims(name, cells, params.published[name])
    counted += claims.survey_claims(pairs, params.published_survey) if pairs else one_pair
    counted += claims.batch_digit_claims(variants, table1, params.published)
    counted += claims.batch_texture_claims(texture_variants, printed)
    counted += claims.probe_claims(params.probe_dataset, read_records(files.probe, ProbePoint))
    counted += claims.bilinear_claims(variants)
    counted += claims.multiclass_claims(variants)
    counted += claims.kernel_claims(read_lists(files.kernels, Score), params.conditions)

    shown, controls = one_pair * bool(pairs), list(claims.step_controls(variants))
    for name, cells in by_dataset(
        [s for s in variants if s.label.experiment == "new data"]
    ).items():
        shown += claims.digit_claims(name, cells, {})
    every = claims.without_undertrained(counted, controls)
    every += [claim._replace(counts_as="") for claim in shown + controls]
    claims_table(every, params.titles, params.solver).write(stem(job.output[0]))
