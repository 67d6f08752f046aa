"""Starting jobs quickly. Importing the libraries takes longer than most small jobs do.

So one process imports each script once, and forks for each job. The job still has a process of its
own, and can neither harm another nor leave anything to it. Snakemake's own process cannot fork,
because it has threads, and `multiprocessing`'s fork server would import Snakemake for every job.
"""

import atexit
import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection

from sdlrepro.pipeline.jobs import Job, prepare, run_job

# A library's threads would not survive a fork.
_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "GOTO", "MKL", "NUMEXPR")]
_ONE_THREAD = dict.fromkeys([*_LIMITS, "VECLIB_MAXIMUM_THREADS"], "1")
_DIED = "its process died. Was it killed, or out of memory?"


class Launcher:
    """The end that Snakemake holds. Its threads may call `run` at the same time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: subprocess.Popen | None = None
        atexit.register(self._stop)

    def run(self, job: Job, tmpdir: str) -> bool:
        """Wait for the job, and say whether it wrote its outputs. The console has any failure."""
        if not (failure := self._forked(job, tmpdir)):
            return True
        print(f"\n{job.title}: {failure}\n", file=sys.stderr)
        return _gives_up(job, failure) and not self._forked(replace(job, failure=failure), tmpdir)

    def _forked(self, job: Job, tmpdir: str) -> str | None:
        ours, theirs = Pipe()
        with self._lock, theirs:
            if not self._server or self._server.poll() is not None:
                self._start()
            socket.send_fds(self._channel, [b"."], [theirs.fileno()])
        with ours:
            try:
                ours.send((job, tmpdir))
                return ours.recv()
            except (EOFError, OSError):
                return _DIED

    def _start(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            self._server = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], env=os.environ | _ONE_THREAD
            )

    def _stop(self) -> None:
        if self._server:
            self._channel.close()
            self._server.wait()


def _gives_up(job: Job, failure: str) -> bool:
    """Whether the script is to leave a gap. Not while a retry with more memory could fill it."""
    if "\ndef give_up(" not in job.script.read_text(encoding="utf-8"):
        return False
    if failure.startswith((_DIED, "MemoryError")):
        plan = job.origins.read(job.origins.name(job.output[0]), finished=False)
        return not (plan and plan.has_retry)
    return not failure.startswith("KeyboardInterrupt")


def _serve(channel: socket.socket) -> None:
    def work(job: Job, tmpdir: str, reply: Connection) -> None:
        channel.close()
        tempfile.tempdir = os.environ["TMPDIR"] = tmpdir
        signal.signal(signal.SIGINT, signal.default_int_handler)
        reply.send(run_job(job))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the jobs stop, and then Snakemake hangs up
    gc.disable()
    while handles := socket.recv_fds(channel, 1, 1)[1]:
        os.set_inheritable(handles[0], False)
        with Connection(handles[0]) as reply:
            job, tmpdir = reply.recv()
            with suppress(Exception):  # the job will meet the same error, and report it
                prepare(job)
            gc.freeze()  # or each job would sift the libraries' objects, and copy their pages
            get_context("fork").Process(target=work, args=(job, tmpdir, reply)).start()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
