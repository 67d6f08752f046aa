"""Make one study of this run the published one."""

import sys
from pathlib import Path

from sdlrepro.pipeline.jobs import Job
from sdlrepro.replication.config import read_config
from sdlrepro.replication.publishing import check_run, publish


def run(job: Job) -> None:
    params, root, is_shipped = job.params, job.script.parents[3], not job.config["reference"]
    reference = Path(job.config["reference"] or root / "paper/reference")
    if reference.resolve() == Path(job.config["output"], "paper").resolve():
        raise ValueError(f"`reference` is {reference}, where this run's own results lie.")
    if is_shipped and params.config != read_config(root / "config", [], {}).stated_for(
        params.study
    ):
        raise ValueError(
            "paper/reference/ holds the run of the shipped config alone. "
            "For another config, set `reference` to a folder of your own."
        )
    check_run(params.artifacts, job.origins, root / "workflow/scripts", params.config, is_shipped)
    count = len(publish(params.artifacts, reference))
    print(f"Copied {count} files to {reference}.", file=sys.__stdout__, flush=True)
