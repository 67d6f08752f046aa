"""`sdlrepro run` in a fork of a process that has imported Snakemake, which saves two seconds.

That process has none of our code, so each run loads what its PYTHONPATH names.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import sys
from tempfile import NamedTemporaryFile

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["snakemake.cli", "snakemake.report.html_reporter", "nbformat", "smart_open", "tqdm"]
)


def run_forked(arguments, folder, env):
    """The exit status, and all that was printed."""
    with NamedTemporaryFile("r") as console:
        process = _CONTEXT.Process(target=_run, args=(arguments, folder, env, console.name))
        process.start()
        process.join()
        return process.exitcode, console.read()


def _run(arguments, folder, env, console):
    def execute(_, command):
        assert command[1:3] == ["-m", "snakemake"]
        sys.argv = command[2:]
        runpy.run_module("snakemake", run_name="__main__", alter_sys=True)

    gc.disable()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for stream in (1, 2):
        os.dup2(os.open(console, os.O_WRONLY | os.O_APPEND), stream)
    sys.path[:0] = [str(folder), *env["PYTHONPATH"].split(os.pathsep)]
    assert "sdlrepro" not in sys.modules
    sys.argv, os.execv = ["sdlrepro", "run", *map(str, arguments)], execute
    try:
        runpy.run_module("sdlrepro", run_name="__main__")
    finally:
        atexit._run_exitfuncs()
