"""Reading the workflow's config: the benchmark's, with the paper's protocol on top."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from sdlrepro.benchmark.columns import fault_of
from sdlrepro.benchmark.config import checks
from sdlrepro.benchmark.config.merging import (
    at,
    default_layer,
    merge_layers,
    own_data_layer,
    users_layers,
    with_archives_opened,
    without_shadowed_columns,
)
from sdlrepro.learning.settings import METHODS
from sdlrepro.pipeline.yaml_files import Tree, read_layer
from sdlrepro.replication.ours.checks import conflicts as our_conflicts
from sdlrepro.replication.schema import Parts, ReplicationConfig
from sdlrepro.replication.sources import SourceOrTextures

_KINDS = SourceOrTextures.KINDS


def read_config(folder: Path, files: Sequence[Path], given: Tree) -> ReplicationConfig:
    """`folder` has the shipped files. `given` is what Snakemake made of `files` and `--config`."""
    paper, ours = (read_layer(folder / name) for name in ("config.yaml", "our-study.yaml"))
    shipped, layers = (
        merge_layers([default_layer(folder), paper, ours], _KINDS),
        users_layers(files, given),
    )
    stated = merge_layers(layers, _KINDS)
    # A source that is in no list of `datasets` may be meant for one of these.
    is_for_the_paper = "datasets" not in stated and stated.keys() & {"figure3", "extensions"}
    own_data = {} if is_for_the_paper else own_data_layer(folder, shipped, stated)
    merged = without_shadowed_columns(merge_layers([shipped, own_data, *layers], _KINDS), shipped)
    config = checks.validated(ReplicationConfig, with_archives_opened(merged))
    config._parts = _parts(config, stated, bool(own_data))
    checks.refuse(checks.conflicts(config, shipped))
    checks.refuse(_conflicts(config))
    checks.refuse(_texture_conflicts(config))
    checks.refuse(our_conflicts(config.our_study))
    checks.refuse([*checks.unusable_classifiers(config, stated), *_unusable_rows(config, stated)])
    return config


def _parts(config: ReplicationConfig, stated: Tree, has_own_datasets: bool) -> Parts:
    """The whole paper; or, for the user's own data or splits, only the parts that they mention."""
    pair = config.sources.get(config.textures.pair)
    has_own_datasets |= config.evaluation is not None
    if not (has_own_datasets or (pair and pair.images and "datasets" not in stated)):
        return Parts()
    return Parts(
        has_own_datasets,
        "pair" in at(stated, "textures"),
        "figure3" in stated,
        "extensions" in stated,
    )


def _conflicts(config: ReplicationConfig) -> Iterator[str]:
    textures, extensions = config.textures, config.extensions
    yield from checks.unknown_sources(config, config.named_datasets, labelled=True)
    yield from checks.unknown_sources(config, config.named_textures, labelled=False)
    methods = [variant.method for variant in extensions.variants]
    yield from checks.unknown_columns(config, "extensions.variants", methods)
    yield from checks.solver_conflicts(
        "textures.training", textures.training.sdl_g, textures.training.sdl_d
    )
    for index, row in enumerate(extensions.texture_variants):
        yield from checks.solver_conflicts(f"extensions.texture_variants[{index}]", row.options)
    for family, _ in METHODS.values():
        for key in sorted(textures.training.options(family).keys() & textures.search.grid(family)):
            yield f"textures.training.{family}.{key}: is searched; list it under textures.search."

    for index, variant in enumerate(extensions.variants):
        key = f"extensions.variants[{index}]"
        if variant.method not in METHODS:
            for name in sorted(variant.model_fields_set & {"sets", "tuned_as"}):
                yield f"{key}.{name}: applies to the dictionary methods, not to {variant.method}."
        elif variant.shifts and "validation_fraction" in variant.options | variant.search:
            yield f"{key}: validation_fraction would hold out copies of shifted images; use search."
    for key, names in [
        ("variants", [variant.name for variant in extensions.variants]),
        ("texture_variants", [variant.name for variant in extensions.texture_variants]),
        ("kernels.conditions", [condition.variant for condition in extensions.kernels.conditions]),
    ]:
        for name in checks.repeats(names):
            yield f"extensions.{key}: {name!r} is listed more than once."


def _texture_conflicts(config: ReplicationConfig) -> Iterator[str]:
    for key, sources in config.named_textures.items():
        for source in sources:
            names = config.sources[source].texture_names
            if key != "extensions.survey.source":
                if len(names) != 2:
                    yield f"{key}: {source!r} must have two textures, not {len(names)}."
            elif len(set(names)) < len(names):
                yield f"{key}: the textures of {source!r} must have distinct file names."
            elif config.extensions.survey.n_pairs > (most := math.comb(len(names), 2)):
                yield f"extensions.survey.n_pairs: {source!r} has only {most} pairs."


def _unusable_rows(config: ReplicationConfig, stated: Tree) -> Iterator[str]:
    rows = config.extensions.variants if "variants" in at(stated, "extensions") else []
    for index, row in enumerate(rows):
        if fault := fault_of(config, row.method, row.options, row.search):
            yield f"extensions.variants[{index}]: {fault}"
