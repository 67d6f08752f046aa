"""List every setting that our study tried, with its validation error."""

import pandas as pd

from sdlrepro._base.records import read_records
from sdlrepro.benchmark.records import Tuning
from sdlrepro.benchmark.report.searches import tuning_rows
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job


def run(job: Job) -> None:
    tunings = zip(read_records(job.input.tunings, Tuning), job.params.draws, strict=True)
    frames = [tuning_rows([tuning]).assign(draw=draw) for tuning, draw in tunings]
    write_csv(job.output[0], pd.concat(frames) if frames else tuning_rows([]))
