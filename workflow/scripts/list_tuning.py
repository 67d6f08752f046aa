"""List the trials of the tuning stage."""

from sdlrepro.pipeline.jobs import current_job
from sdlrepro.records import read_records
from sdlrepro.report.table import write_csv

with current_job() as job:
    rows = []
    for (name, method), tuned in zip(job.params.labels, read_records(job.input), strict=True):
        for trial in tuned["trials"]:
            error = trial.pop("error")
            setting = "; ".join(f"{k} = {v[-1] if k == 'mu' else v}" for k, v in trial.items())
            chosen = trial.items() <= tuned["best"].items()
            rows.append(
                {
                    "dataset": name.lower(),
                    "method": method,
                    "setting": setting,
                    "error": error,
                    "chosen": chosen,
                }
            )
    write_csv(job.output[0], rows)
