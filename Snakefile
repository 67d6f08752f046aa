# Supervised Dictionary Learning (Mairal et al., NIPS 2008), from raw data to tables and figures.

import sys
from pathlib import Path

from snakemake.utils import min_version

from sdlrepro.pipeline.arguments import refuse_what_was_dropped
from sdlrepro.pipeline.yaml_files import ConfigError
from sdlrepro.replication.config import read_config

min_version("9.27")

ROOT = Path(workflow.basedir)


report: "workflow/report/workflow.rst"


try:
    if workflow.is_main_process:
        refuse_what_was_dropped(sys.argv[1:], config, ROOT)
    CONFIG = read_config(ROOT / "config", workflow.configfiles, config)
except ConfigError as error:
    sys.exit(str(error))

# Jobs get all else as parameters, so that a change to it makes them rerun.
config.update(CONFIG.model_dump(include=CONFIG.PLACES))


include: "workflow/rules/common.smk"
# The benchmark: any classifiers on any data sets.
include: "workflow/rules/benchmark/cells.smk"
include: "workflow/rules/benchmark/data.smk"
include: "workflow/rules/benchmark/dictionaries.smk"
include: "workflow/rules/benchmark/baselines.smk"
include: "workflow/rules/benchmark/models.smk"
include: "workflow/rules/benchmark/tables.smk"
include: "workflow/rules/benchmark/comparison.smk"
# The replication, which uses it.
include: "workflow/rules/replication/textures.smk"
include: "workflow/rules/replication/probe.smk"
include: "workflow/rules/replication/extensions.smk"
include: "workflow/rules/replication/survey.smk"
include: "workflow/rules/replication/claims.smk"
include: "workflow/rules/replication/our_study.smk"
include: "workflow/rules/replication/studies.smk"
include: "workflow/rules/replication/reference.smk"
include: "workflow/rules/running.smk"


rule all:
    """Tables 1-2 and Figures 3-4, with their models. For your own data, only what you ask for."""
    default_target: True
    input:
        DEFAULT_ARTIFACTS,
        TAKEAWAYS * (CONFIG.parts.table1 and not CONFIG.evaluation),
        TEXTURE_MODELS * CONFIG.parts.table2,
        rules.record_provenance.output,
    localrule: True
