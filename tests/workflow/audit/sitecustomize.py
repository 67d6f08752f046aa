"""Loaded into every job of the tests: note each file that it reads and has not declared.

With KILL_AT_WRITE=n, the whole run is killed at the nth write that follows its first job.
"""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).parents[3]


def running_job():
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((f.f_locals["job"] for f in frames if f.f_code.co_name == "run_job"), None)


def note_undeclared(event, arguments):
    if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
        return
    job = running_job()
    if not job or job.rule.startswith("publish"):  # it must build nothing, so it declares nothing
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    watched = (Path.cwd(), ROOT / "paper", ROOT / "config")
    # Code has fingerprints, downloads have checksums, and origins describe the declared inputs.
    exempt = {".snakemake", "downloads", "origins", "__pycache__"} & set(path.parts)
    if exempt or path.suffix == ".py" or not any(map(path.is_relative_to, watched)):
        return
    declared = [Path(name).absolute() for name in (*job.input, *job.output, *job.log)]
    if not any(map(path.is_relative_to, declared)) and path.is_file():
        with Path("undeclared.txt").open("a") as notes:
            print(job.rule, path, file=notes)


def kill_at_write(event, arguments):
    opens = event == "open" and not isinstance(arguments[0], int) and arguments[2] & os.O_WRONLY
    if (opens or event == "os.rename") and "results" in str(arguments[0]) and running_job():
        with (Path.cwd().parent / "writers.txt").open("a+") as notes:
            print(os.getpid(), file=notes)
            notes.seek(0)
            writers = notes.readlines()
        if len(writers) - writers.count(writers[0]) == int(os.environ["KILL_AT_WRITE"]):
            os.killpg(0, signal.SIGKILL)


gc.disable()  # these processes are short, and spend a sixth of their time on it
if "sdlrepro.pipeline.launcher" in sys.orig_argv:
    sys.addaudithook(note_undeclared)
    if "KILL_AT_WRITE" in os.environ:
        sys.addaudithook(kill_at_write)
