# Supervised Dictionary Learning (Mairal et al., NIPS 2008), from raw data to tables and figures.

import sys
from pathlib import Path

from snakemake.utils import min_version

from sdlrepro.pipeline.config import ConfigError, read_config

min_version("9.27")

ROOT = Path(workflow.basedir)


report: "workflow/report/workflow.rst"


try:
    CONFIG = read_config(ROOT / "config/config.yaml", workflow.configfiles, config)
except ConfigError as error:
    sys.exit(str(error))

# Where things lie. Jobs get all else as parameters, so that a change to it makes them rerun.
PLACES = {"output", "downloads", "mirror", "reference"}
config.update(CONFIG.model_dump(include=PLACES))


include: "workflow/rules/common.smk"
include: "workflow/rules/freshness.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/dictionaries.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/textures.smk"
include: "workflow/rules/probe.smk"
include: "workflow/rules/extensions.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/replication.smk"


rule all:
    """Tables 1-2 and Figures 3-4, with the cross-validation and the provenance."""
    default_target: True
    input:
        ARTIFACTS,
        rules.record_provenance.output,
    localrule: True
