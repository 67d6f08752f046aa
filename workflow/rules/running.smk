# How every rule above is run. This uses parts of Snakemake that are not public.

import logging
import os
import re
import uuid

from snakemake.exceptions import SpawnedJobError
from snakemake.logging import logger as snakemake_logger
from tqdm import tqdm

from sdlrepro._base.files import write_text
from sdlrepro.pipeline.identity import job_title
from sdlrepro.pipeline.jobs import Job
from sdlrepro.pipeline.launcher import Launcher
from sdlrepro.pipeline.origins import MARKER_INPUT, Origins


include: "clusters.smk"


MARKER = ".snakemake/settings-code-or-data"
ORIGINS, LAUNCHER = Origins(Path(CONFIG.output)), Launcher()


def script_of(maker):
    return Path(os.path.normpath(Path(str(maker.basedir), maker.script)))


def log_of(maker):
    """Named after the rule's first output, from its first wildcard on."""
    output = getattr(rules, maker.name).output
    named = re.search(r"[^/]*\{.*\}", output[0]) if output else None
    return f"{RESULTS}/logs/{maker.name}{'/' + named[0].replace('/', '-') if named else ''}.log"


def record_of(maker, inputs, outputs, params):
    return ORIGINS.record(maker.name, script_of(maker), inputs, outputs, params)


def marker_of(maker):
    """A job reruns when its result's origin differs from what it would be made from now.

    The marker is newer than every result. As an input of a result that is fresh, it is ancient.
    """
    proxy = getattr(rules, maker.name)
    declared = list(proxy.input.items())

    def marker(w):
        def filled(patterns):  # without flags such as ancient, which `expand` refuses
            patterns = [patterns] if isinstance(patterns, str) else patterns
            return expand(list(map(str, patterns)), **w)

        inputs = {name: item(w) if callable(item) else filled(item) for name, item in declared}
        params = {name: item(w) if callable(item) else item for name, item in proxy.params.items()}
        try:
            current = record_of(maker, inputs, filled(proxy.output[0]), params)
        except (OSError, ValueError, SyntaxError) as error:
            sys.exit(f"{job_title(maker.name, w)}: {error}")
        return ancient(MARKER) if ORIGINS.is_fresh(current) else MARKER

    return marker


def launched(maker):
    """In place of Snakemake's way to run a script, which starts Python anew each time."""

    def run(input, output, params, wildcards, threads, resources, log, *_):
        files = [paths._plainstrings() for paths in (input, output, log)]
        job = Job(maker.name, script_of(maker), *files, params, wildcards, threads, config)
        if not LAUNCHER.run(job, resources.tmpdir):
            raise SpawnedJobError  # the one error that Snakemake does not print again

    return run


def with_plans(submit):
    def run(jobs, executor=None):
        for job in (member for job in jobs for member in (job if job.is_group() else [job])):
            if job.rule.script:
                record = record_of(job.rule, job.input, job.output, job.params)
                ORIGINS.plan(record, has_retry=job.attempt <= job.restart_times)
        submit(jobs, executor)

    return run


def inert(render):
    """Snakemake's report has JSON inside a <script>, which a name such as </script> would end."""
    return lambda *arguments: render(*arguments).replace("<", r"\u003c")


class Progress(logging.Handler):
    """A bar of the jobs done, of those planned. It listens to Snakemake's log."""

    LAYOUT, bar = "{n} of {total} jobs |{bar}| {elapsed} so far", None

    def emit(self, record):
        if getattr(record, "event", None) == "progress":
            self.bar = self.bar or tqdm(
                total=record.total, bar_format=self.LAYOUT, mininterval=0, miniters=0
            )
            self.bar.update(record.done - self.bar.n)
            if record.done == record.total:
                self.bar.close()


for one in workflow.rules:
    if one.script:
        one.log_modifier = one.input_modifier = workflow.modifier.path_modifier
        one.set_log(log_of(one))
        one.run_func = launched(one)
        if not one.ruleinfo.resources:  # `localrule` would not pass to the rules that use this one
            workflow.localrules(one.name)
        if one.output and workflow.is_main_process:  # a job on a cluster has been chosen already
            one.set_input(**{MARKER_INPUT: marker_of(one)})

if workflow.is_main_process:
    write_text(MARKER, uuid.uuid4().hex)  # Snakemake overlooks a new date on the same content

if report_data := sys.modules.get("snakemake.report.html_reporter.data"):
    for name in ("render_categories", "render_results", "render_rules"):
        setattr(report_data, name, inert(getattr(report_data, name)))

# The cluster profiles call `sdlrepro`, which lies beside the interpreter.
os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
if " " in sys.executable:
    # Snakemake puts the interpreter's path into shell commands unquoted.
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    sys.executable = os.path.basename(sys.executable)

QUIET = {str(kind) for kind in workflow.output_settings.quiet or []}
IS_SHOWN = workflow.is_main_process and not workflow.output_settings.dryrun
if IS_SHOWN and "rules" in QUIET and not QUIET & {"progress", "all"}:
    for handler in snakemake_logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.setLevel("WARNING")
    snakemake_logger.addHandler(Progress())


onstart:
    # Snakemake's limit on submissions leaves a timer polling for each job that has finished. After
    # a few hundred jobs that takes half a core, and a local run has no scheduler to protect.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
    else:
        cancel_all_on_interrupt(workflow.scheduler._executor)
    if workflow.is_main_process and not workflow.touch:
        for job in workflow.dag.needrun_jobs():
            for path in job.output:
                ORIGINS.set_aside(path)
        workflow.scheduler.run = with_plans(workflow.scheduler.run)


onsuccess:
    finished = [
        job for job in workflow.dag.finished_jobs if job.output and workflow.is_main_process
    ]
    records = [ORIGINS.read(ORIGINS.name(job.output[0])) for job in finished]
    if n_failed := sum(bool(record and record.has_failed) for record in records):
        sys.exit(f"{n_failed} of the jobs failed. The table marks their gaps, and says why.")
