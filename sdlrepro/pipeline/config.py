"""Reading the workflow's config, or refusing it in words that name the key and what it allows."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sdlrepro._base.values import FROM_YAML, problems
from sdlrepro.learning.settings import METHODS
from sdlrepro.pipeline.columns import column_slug, unusable_classifiers
from sdlrepro.pipeline.merging import merge_layers
from sdlrepro.pipeline.schema import DATASET_KINDS, TEXTURE_KINDS, Config
from sdlrepro.pipeline.yaml_files import ConfigError, Tree, read_layer

_MAX_PROBLEMS = 6


def read_config(defaults: Path, files: Sequence[Path], given: Tree) -> Config:
    """Merge and check. `given` is what Snakemake made of the user's `files` and `--config`."""
    shipped, *layers = (read_layer(Path(file)) for file in [defaults, *files])
    # Only Snakemake can fill in a template; `given` has the outcome.
    layers = [layer for layer in layers if "__use_yte__" not in layer]
    config, default = (
        _checked(merge_layers(shipped, layers, given)),
        _checked(merge_layers(shipped, [], {})),
    )
    _refuse([*_source_conflicts(config, default), *_column_conflicts(config), *_conflicts(config)])
    _refuse(_texture_conflicts(config))
    _refuse(unusable_classifiers(config, trusted=default))
    return config


def _checked(tree: Tree) -> Config:
    def show(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)

    try:
        return Config.model_validate(tree, context=FROM_YAML)
    except ValidationError as error:
        _refuse(f"{key}: {complaint}" for key, complaint in problems(error, show))
        raise


def _refuse(found: Iterable[str]) -> None:
    if lines := "".join(f"\n  {problem}" for problem in list(dict.fromkeys(found))[:_MAX_PROBLEMS]):
        raise ConfigError(f"The config is not valid (config/README.md lists the keys):{lines}")


def _repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(map(str.lower, names)).items() if count > 1]


def _source_conflicts(config: Config, default: Config) -> Iterator[str]:
    # A shipped source that is not in use gives way to the user's.
    for name in _repeats({*config.sources.keys() - default.sources.keys(), *config.sources_in_use}):
        yield f"sources: several names differ from {name!r} only in case."
    for name, source in config.sources.items():
        if len(source.kinds) != 1:
            kinds = ", ".join(sorted(DATASET_KINDS | TEXTURE_KINDS))
            yield f"sources.{name}: must have exactly one of {kinds}."
        for key in [] if source.path else source.reader_options:
            yield f"sources.{name}.{key}: applies only to a source with a path."
    labelled = config.datasets_in_use | {"training.by_dataset": list(config.training.by_dataset)}
    for uses, wanted in [(labelled, DATASET_KINDS), (config.textures_in_use, TEXTURE_KINDS)]:
        allowed = [name for name, source in config.sources.items() if source.kinds & wanted]
        # Of the keys that share a wrong name, the first is where it was typed.
        wrong = {n: key for key, names in reversed(uses.items()) for n in names if n not in allowed}
        for name, key in wrong.items():
            yield f"{key}: {name!r} is not among the sources for it: {', '.join(allowed)}."


def _column_conflicts(config: Config) -> Iterator[str]:
    known = [*METHODS, *config.classifiers]
    for name in _repeats(map(column_slug, known)):
        yield f"classifiers: two columns would share the file name {name!r}; rename yours."
    uses = {
        "methods": config.methods,
        "baselines.methods": config.baselines.methods,
        "extensions.variants": [variant.method for variant in config.extensions.variants],
    }
    for key, names in uses.items():
        for index, name in enumerate(names):
            if name not in known:
                yield (
                    f"{key}[{index}]: must be one of {', '.join(known)}, not {name!r}. "
                    "Other columns are defined under classifiers."
                )
    for name in sorted(config.grid.repeats.keys() - METHODS.keys()):
        yield f"grid.repeats: {name!r} is not one of {', '.join(METHODS)}."
    for name, entry in config.classifiers.items():
        for key in sorted(entry.options.keys() & entry.search.keys()):
            yield f"classifiers.{name}.options.{key}: is searched too; give it in one place."


def _conflicts(config: Config) -> Iterator[str]:
    """The other rules that span several keys."""
    grid, textures, extensions = config.grid, config.textures, config.extensions
    if grid.n_best > (size := len(grid.n_components) * len(grid.kappa)) > 1:
        yield f"grid.n_best: must be at most the {size} points of the grid, not {grid.n_best}."
    for family, _ in METHODS.values():
        for key in sorted(textures.training.options(family).keys() & textures.search.grid(family)):
            yield f"textures.training.{family}.{key}: is searched; list it under textures.search."

    for training in (config.training, textures.training, *config.training.by_dataset.values()):
        for options in (training.sdl_g, training.sdl_d):
            if options.get("rescale") and options.get("solver") == "task-driven":
                yield "training: rescale needs the costs S*, which the task-driven solver lacks."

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
        for name in _repeats(names):
            yield f"extensions.{key}: {name!r} is listed more than once."


def _texture_conflicts(config: Config) -> Iterator[str]:
    survey = config.extensions.survey
    for key, sources in config.textures_in_use.items():
        for source in sources:
            names = config.sources[source].texture_names
            if key != "extensions.survey.source":
                if len(names) != 2:
                    yield f"{key}: {source!r} must have two textures, not {len(names)}."
            elif len(set(names)) < len(names):
                yield f"{key}: the textures of {source!r} must have distinct file names."
            elif survey.n_pairs > (most := math.comb(len(names), 2)):
                yield f"extensions.survey.n_pairs: {source!r} has only {most} pairs."
    for index, variant in enumerate(config.extensions.texture_variants):
        if variant.options.get("rescale") and variant.options.get("solver") == "task-driven":
            yield f"extensions.texture_variants[{index}]: the task-driven solver cannot rescale."
