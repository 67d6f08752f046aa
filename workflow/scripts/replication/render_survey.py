"""List and draw the survey of texture pairs."""

from sdlrepro._base.records import read_record, read_records
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job, stem
from sdlrepro.replication.survey.records import Screened, SurveyedPair
from sdlrepro.replication.survey.report import draw_survey, screening_rows, survey_rows, trait_rows
from sdlrepro.replication.textures.errors import TextureErrors
from sdlrepro.replication.textures.records import TextureRun


def run(job: Job) -> None:
    if not job.input.pairs:
        raise ValueError("extensions.survey.n_pairs is 0, so there is no survey.")
    rows = survey_rows(read_records(job.input.pairs, SurveyedPair))
    traits = trait_rows(rows)
    write_csv(job.output.csv, rows)
    write_csv(job.output.traits, traits)
    write_csv(job.output.screening, screening_rows(read_record(job.input.screened, list[Screened])))
    table2 = job.params.title, TextureErrors(read_records(job.input.table2, TextureRun))
    draw_survey(stem(job.output[0]), rows, traits, table2, job.params.published)
