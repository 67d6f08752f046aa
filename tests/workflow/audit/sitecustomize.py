"""Loaded into every job of the tests: note each file that it reads and has not declared."""

import gc
import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def note_undeclared(event, arguments):
    job = getattr(sys.modules["__main__"], "snakemake", None) if event == "open" else None
    if not hasattr(job, "rule") or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
        return
    if job.rule == "publish":  # it must build nothing, so it declares nothing
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    watched = (Path.cwd(), ROOT / "paper", ROOT / "config")
    # Code has fingerprints, downloads have checksums, and origins describe the declared inputs.
    exempt = {".snakemake", "downloads", "origins", "__pycache__"} & set(path.parts)
    if job.rule.endswith("_provenance") and path.suffix == ".log":  # and so do their logs
        return
    if exempt or path.suffix == ".py" or not any(map(path.is_relative_to, watched)):
        return
    declared = [Path(name).absolute() for name in (*job.input, *job.output, *job.log)]
    if not any(map(path.is_relative_to, declared)) and path.is_file():
        with Path("undeclared.txt").open("a") as notes:
            print(job.rule, path, file=notes)


gc.disable()  # these processes are short, and spend a sixth of their time on it
if ".snakemake/scripts" in sys.orig_argv[-1]:
    sys.addaudithook(note_undeclared)
