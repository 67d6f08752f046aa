# With `--quiet rules`, a run shows its progress on one line.

from snakemake.logging import logger as snakemake_logger

from sdlrepro.pipeline.progress import Progress

QUIET = {str(kind) for kind in workflow.output_settings.quiet or []}
IS_SHOWN = workflow.is_main_process and not workflow.output_settings.dryrun
if IS_SHOWN and "rules" in QUIET and not QUIET & {"progress", "all"}:
    for handler in snakemake_logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.setLevel("WARNING")
    snakemake_logger.addHandler(Progress())
