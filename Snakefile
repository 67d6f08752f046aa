# Supervised Dictionary Learning (Mairal et al., NIPS 2008), from raw data to tables and figures.

import sys
from pathlib import Path

from snakemake.utils import min_version

from sdlrepro.benchmark.config.reading import is_benchmark_alone, read_config, users_layers
from sdlrepro.benchmark.config.schema import Config
from sdlrepro.pipeline.arguments import refuse_what_was_dropped
from sdlrepro.pipeline.yaml_files import ConfigError

min_version("9.27")

ROOT = Path(workflow.basedir)


def checked_config(with_paper):
    try:
        if workflow.is_main_process:
            refuse_what_was_dropped(sys.argv[1:], GIVEN, ROOT)
        layers = users_layers(workflow.configfiles, GIVEN)
        if is_benchmark_alone(layers) and not with_paper:
            return read_config(Config, ROOT / "config", layers)
        from sdlrepro.replication import config as replication

        return replication.read_config(ROOT / "config", workflow.configfiles, GIVEN)
    except ConfigError as error:
        sys.exit(str(error))


GIVEN = dict(config)
CONFIG = checked_config(with_paper=False)


# The benchmark: any classifiers on any data sets.
include: "workflow/rules/common.smk"
include: "workflow/rules/benchmark/cells.smk"
include: "workflow/rules/benchmark/data.smk"
include: "workflow/rules/benchmark/search.smk"
include: "workflow/rules/benchmark/runs.smk"
include: "workflow/rules/benchmark/tables.smk"
include: "workflow/rules/benchmark/comparison.smk"


rule all:
    """Tables 1-2 and Figures 3-4, with their models. For your own data, only what you ask for."""
    default_target: True
    input:
        lambda _: ARTIFACTS + MODELS_AND_MISTAKES,
        rules.record_provenance.output,


# The replication, which uses the benchmark. A user's run meets it only by naming a key or a target.
if type(CONFIG) is Config and has_other_targets():
    CONFIG = checked_config(with_paper=True)
if type(CONFIG) is not Config:

    include: "workflow/rules/replication/textures.smk"
    include: "workflow/rules/replication/probe.smk"
    include: "workflow/rules/replication/extensions.smk"
    include: "workflow/rules/replication/claims.smk"
    include: "workflow/rules/replication/our_study.smk"
    include: "workflow/rules/replication/studies.smk"
    include: "workflow/rules/replication/reference.smk"


include: "workflow/rules/running.smk"


report: "workflow/report/workflow.rst"


# Jobs get all else as parameters, so that a change to it makes them rerun.
config.update(CONFIG.model_dump(include=CONFIG.PLACES))
# For the report's first page.
config["tables"] = [path for path in map(Path, ARTIFACTS) if path.suffix == ".html"]
