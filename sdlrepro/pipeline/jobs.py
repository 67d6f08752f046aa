"""The frame around each job: its log, its error message, and the record of its origin.

A rule's script defines `run(job)`. If it defines `give_up(job, reason)` too, then that writes the
outputs when `run` fails, so that later jobs can go on. The run as a whole still fails.
"""

import gc
import logging
import sys
import time
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sdlrepro._base.importing import import_named
from sdlrepro.pipeline.fingerprint import fingerprint, forget_fingerprints
from sdlrepro.pipeline.identity import job_title
from sdlrepro.pipeline.origins import CODE_PARAMETER, Origins
from sdlrepro.pipeline.usage import usage_since

log = logging.getLogger("sdlrepro")

_CLEAR_LINE = "\r\x1b[K"  # a progress bar may be on it
_SAFE_TO_FORK = ("sdlrepro.", "sklearn.")  # a user's module may start threads as it is imported
# What a library imports only on first use.
_DEFERRED = {"matplotlib": ["matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"]}


@dataclass(frozen=True)
class Job:
    """What a script is told. The fields of type Any are Snakemake's named lists."""

    rule: str
    script: Path
    input: Any
    output: Any
    log: Any
    params: Any
    wildcards: Any
    threads: int
    config: dict[str, Any]
    failure: str | None = None  # why `run` failed, if it has

    @property
    def title(self) -> str:
        return job_title(self.rule, self.wildcards)

    @property
    def origins(self) -> Origins:
        return Origins(Path(self.config["output"]))


def prepare(job: Job) -> None:
    """Do what every job of this script would otherwise do for itself."""
    named = tuple(job.params.get(CODE_PARAMETER, ()))
    if "sklearn" in fingerprint(job.script, named):  # as it is for most users' own modules
        import_module("sklearn.base")
    _defined_by(job.script)
    for name in named:
        if name.startswith(_SAFE_TO_FORK):
            import_named(name)
    for library in _DEFERRED.keys() & sys.modules.keys():
        list(map(import_module, _DEFERRED[library]))
    if "numba" in sys.modules:
        import_named("numba.core.registry.cpu_target").target_context.refresh()


def run_job(job: Job) -> str | None:
    """Run the script here, with its output in its log. Return why it failed, if it did."""
    gc.enable()
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    prefix = _CLEAR_LINE * sys.stderr.isatty() + job.title
    console.setFormatter(logging.Formatter(f"{prefix}: %(message)s"))
    try:
        with (
            Path(job.log[0]).open(
                "a" if job.failure else "w", buffering=1, encoding="utf-8"
            ) as stream,
            redirect_stdout(stream),
            redirect_stderr(stream),
        ):
            logging.basicConfig(stream=stream, format="%(asctime)s %(message)s")
            log.addHandler(console)
            log.setLevel(logging.INFO)
            try:
                _run_as_planned(job)
            except Exception:
                traceback.print_exc()
                raise
    except (ValueError, OSError) as error:  # bad input and failed writes speak for themselves
        return str(error) or repr(error)
    except BaseException as error:
        return f"{type(error).__name__}: {error} ({job.log[0]} has the traceback)"
    return None


def _run_as_planned(job: Job) -> None:
    from joblib import parallel_config  # Snakemake's own process need not import it

    began, origins, limits = time.perf_counter(), job.origins, set[str]()
    forget_fingerprints()
    record = origins.record(job.rule, job.script, job.input, job.output, job.params)
    log.info("started %s; changed since the last run: %s", job.title, origins.check_plan(record))

    def show_warning(message: Any, category: type, filename: str, *_: object) -> None:
        """The library's advice reaches the console. A search's cut-off fits only reach the log."""
        is_ours = Path(filename).is_relative_to(Path(__file__).parents[1])
        log.log(
            logging.WARNING if is_ours and category is UserWarning else logging.INFO, "%s", message
        )
        if category.__name__ == "ConvergenceWarning":
            limits.add(str(message).partition("\n")[0])

    warnings.showwarning = show_warning  # type: ignore[assignment]
    with parallel_config("threading", n_jobs=job.threads):  # for estimators whose n_jobs is None
        script = _defined_by(job.script)
        script["give_up"](job, job.failure) if job.failure else script["run"](job)
    usage = usage_since(began)
    origins.write(
        replace(
            record, usage=usage, convergence_warnings=sorted(limits), has_failed=bool(job.failure)
        )
    )
    log.info("finished in %.1f s", usage.wall_seconds)


@cache
def _defined_by(script: Path) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": script.stem}
    exec(compile(script.read_bytes(), script, "exec"), names)
    return names
