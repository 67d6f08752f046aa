# The cost of a run before it starts, and its progress by work done.

from snakemake.logging import logger as snakemake_logger

from sdlrepro.pipeline.progress import Progress
from sdlrepro.pipeline.workload import Workload


def planned_seconds():
    workload = Workload(CONFIG)
    return {
        job.jobid: workload.seconds(job.rule.name, job.wildcards, job.params)
        for job in workflow.dag.needrun_jobs()
    }


QUIET = {str(kind) for kind in workflow.output_settings.quiet or []}
if workflow.is_main_process and "all" not in QUIET:
    on_one_line = (
        "rules" in QUIET and "progress" not in QUIET and not workflow.output_settings.dryrun
    )
    for handler in snakemake_logger.handlers:
        if on_one_line and handler.name == "DefaultStreamHandler":
            handler.setLevel("WARNING")
    snakemake_logger.addHandler(Progress(planned_seconds, on_one_line))
