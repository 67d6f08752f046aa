# Supervised Dictionary Learning (Mairal et al., NIPS 2008), from raw data to tables and figures.

import sys
from pathlib import Path

from snakemake.utils import min_version

from sdlrepro.pipeline.config import ConfigError, check_config

min_version("9.27")

ROOT = Path(workflow.basedir)


configfile: ROOT / "config/config.yaml"


report: "workflow/report/workflow.rst"


try:
    SCHEMA = ROOT / "workflow/schemas/config.schema.yaml"
    config.update(check_config(config, SCHEMA, workflow.config_settings.configfiles))
except ConfigError as error:
    sys.exit(str(error))


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/digits.smk"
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
