"""List the cross-validation scores, and draw their heat maps."""

import pandas as pd

from sdlrepro.pipeline.jobs import current_job, stem
from sdlrepro.records import read_records
from sdlrepro.report.figures import heat_maps
from sdlrepro.report.table import write_csv

with current_job() as job:
    rows = [
        {
            "dataset": name.lower(),
            "method": method,
            **{key: score[key] for key in ("n_components", "kappa", "fold")},
            "error": score["errors"][method],
        }
        for name, scores in read_records(job.params.scores).items()
        for method in job.params.methods
        for score in scores
    ]
    write_csv(job.output.csv, rows, exact=["kappa"])
    heat_maps(
        stem(job.output[0]),
        pd.DataFrame(rows),
        job.params.titles,
        job.params.n_best,
        job.params.solver,
    )
