"""The `sdlrepro` command: a thin front for Snakemake, on the workflow that the package carries."""

import argparse
import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

_BUNDLE = Path(__file__).parent / "_bundle"
ROOT = _BUNDLE if _BUNDLE.is_dir() else Path(__file__).parents[1]  # a wheel, or a checkout
_DEMO_PAPER = Path("demo/paper")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="sdlrepro",
        description="Reproduce 'Supervised Dictionary Learning' in the current folder.",
        epilog="Further arguments go to Snakemake. config/NAME.yaml means the packaged file, "
        "unless this folder has one.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("sdlrepro"))
    parser.add_argument(
        "command",
        choices=["run", "demo"],
        help="run: the workflow, by default the whole paper; demo: a small run with no download",
    )
    command = parser.parse_args(sys.argv[1:2]).command
    arguments = list(map(_packaged, sys.argv[2:]))
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    if command == "run":
        os.execv(sys.executable, snakemake + arguments)

    # Snakemake heeds only the last --configfile, so the demo's joins the user's, ahead of it.
    if "--configfile" not in arguments:
        arguments.append("--configfile")
    arguments.insert(arguments.index("--configfile") + 1, str(ROOT / "config/demo.yaml"))
    signal.signal(signal.SIGINT, lambda *_: None)  # Snakemake gets it too, and cleans up
    status = subprocess.call(snakemake + arguments)
    if status == 0:
        _show_demo()
    return status


def _packaged(argument: str) -> str:
    ours = argument.startswith(("config/", "profiles/")) and (ROOT / argument).exists()
    return str(ROOT / argument) if ours and not Path(argument).exists() else argument


def _show_demo() -> None:
    tables = sorted(_DEMO_PAPER.glob("table?.md"))
    for table in tables:
        print(f"\nTable {table.stem[-1]}. {table.read_text(encoding='utf-8')}", end="")
    if tables:
        print(f"\nThe tables (.tex, .csv, .md) and figures (.pdf, .png) are in {_DEMO_PAPER}/")
