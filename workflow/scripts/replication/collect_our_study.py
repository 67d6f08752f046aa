"""Join our tables, and define the numbers that the article quotes of them."""

import json
from pathlib import Path

import pandas as pd

from sdlrepro._base.files import write_text
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.article import our_numbers


def run(job: Job) -> None:
    for suffix in ("md", "tex"):
        texts = (Path(path).read_text(encoding="utf-8") for path in job.input[suffix])
        write_text(job.output[suffix], "\n".join(texts))
    tables = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in job.input.csv)
    rows = pd.concat(tables, keys=job.params.names, names=["experiment"]).reset_index(level=0)
    write_csv(job.output.csv, rows)
    provenance = json.loads(Path(job.input.provenance).read_bytes())
    write_text(job.output.numbers, our_numbers(rows, provenance))
