"""The `sdlrepro` command."""

import argparse
import sys
from importlib import metadata

from sdlrepro.cli.job_status import job_status
from sdlrepro.cli.workflow import ROOT as ROOT
from sdlrepro.cli.workflow import demo, run


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="sdlrepro",
        description="Reproduce 'Supervised Dictionary Learning' in the current folder.",
        epilog="Further arguments of run and demo go to Snakemake. config/NAME.yaml means the "
        "packaged file, unless this folder has one.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("sdlrepro"))
    parser.add_argument(
        "command",
        choices=["run", "demo", "predict", "job-status"],
        help="run: the workflow, by default the whole paper; demo: a small run with no download; "
        "predict: classify new files with a trained model; job-status: for the cluster profiles",
    )
    command, arguments = parser.parse_args(sys.argv[1:2]).command, sys.argv[2:]
    if command == "predict":
        from sdlrepro.cli.predict import predict  # the others need no NumPy

        return predict(arguments)
    if command == "job-status":
        return job_status(arguments)
    return (demo if command == "demo" else run)(arguments)
