"""Reading the workflow's config: the benchmark's, with the paper's protocol on top."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from sdlrepro.benchmark.config import checks, reading
from sdlrepro.learning.settings import METHODS
from sdlrepro.pipeline.yaml_files import Tree
from sdlrepro.replication.schema import ReplicationConfig


def read_config(folder: Path, files: Sequence[Path], given: Tree) -> ReplicationConfig:
    """`folder` has the shipped files. `given` is what Snakemake made of `files` and `--config`."""
    config = reading.read_config(ReplicationConfig, folder, reading.users_layers(files, given))
    checks.refuse(_conflicts(config))
    checks.refuse(_texture_conflicts(config))
    checks.refuse(_unusable_rows(config))
    return config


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


def _unusable_rows(config: ReplicationConfig) -> Iterator[str]:
    rows = (
        config.extensions.variants if "variants" in reading.at(config._given, "extensions") else []
    )
    for index, row in enumerate(rows):
        # A shipped column as it stands needs no trial, which would cost a slow import.
        is_own = row.options or row.search or row.method in reading.at(config._given, "classifiers")
        if is_own and (fault := checks.column_fault(config, row.method, row.options, row.search)):
            yield f"extensions.variants[{index}]: {fault}"
