"""`sdlrepro run` and `sdlrepro demo`: Snakemake, on the workflow that the package carries."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from sdlrepro.pipeline.arguments import find_profile, given_options
from sdlrepro.pipeline.yaml_files import ConfigError, read_layer

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent  # or a checkout
_DEMO_PAPER = Path("demo/paper")


def run(arguments: list[str]) -> int:
    os.execv(sys.executable, _command(arguments))


def demo(arguments: list[str]) -> int:
    command = _command(arguments or ["--quiet", "rules", "host"], str(ROOT / "config/demo.yaml"))
    signal.signal(signal.SIGINT, lambda *_: None)  # Snakemake gets it too, and cleans up
    if status := subprocess.call(command):
        return status
    tables = sorted(_DEMO_PAPER.glob("table?.md"))
    for table in tables:
        print(f"\nTable {table.stem[-1]}. {table.read_text(encoding='utf-8')}", end="")
    if tables:
        print(f"\nThe tables (.tex, .csv, .md) and figures (.pdf, .png) are in {_DEMO_PAPER}/")
    return 0


def _command(arguments: list[str], *first_configs: str) -> list[str]:
    """Of a repeated option Snakemake heeds only the last, so we add one that has them all."""
    given = given_options(arguments)
    files = [*first_configs, *map(_packaged, given.configfiles)]
    try:
        for file in files:
            read_layer(Path(file))
        profile = find_profile(given.workflow_profile or "default", ROOT)
    except ConfigError as error:
        sys.exit(str(error))
    merged = ["--workflow-profile", profile]
    for option, values in [("--configfile", files), ("--config", given.config)]:
        merged += [option, *values] * bool(values)
    end = [*arguments, "--"].index("--")
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    return [*snakemake, *map(_packaged, arguments[:end]), *merged, *arguments[end:]]


def _packaged(argument: str) -> str:
    if argument.startswith("--") and "=" in argument:
        option, _, value = argument.partition("=")
        return f"{option}={_packaged(value)}"
    ours = argument.startswith(("config/", "profiles/")) and (ROOT / argument).exists()
    return str(ROOT / argument) if ours and not Path(argument).exists() else argument
