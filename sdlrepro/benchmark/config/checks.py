"""Refusing a config, in words that name the key and what it allows."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from sdlrepro._base.values import FROM_YAML, Options, problems
from sdlrepro.benchmark.columns import column_slug, fault_of
from sdlrepro.benchmark.config.merging import at
from sdlrepro.benchmark.config.schema import Config, Source
from sdlrepro.learning.settings import METHODS
from sdlrepro.pipeline.yaml_files import ConfigError, Tree

Checked = TypeVar("Checked", bound=Config)

_MAX_PROBLEMS = 6


def validated(kind: type[Checked], tree: Tree) -> Checked:
    """Check each key by itself."""

    def show(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)

    try:
        return kind.model_validate(tree, context=FROM_YAML)
    except ValidationError as error:
        refuse(f"{key}: {complaint}" for key, complaint in problems(error, show))
        raise


def refuse(found: Iterable[str]) -> None:
    if lines := "".join(f"\n  {problem}" for problem in list(dict.fromkeys(found))[:_MAX_PROBLEMS]):
        raise ConfigError(f"The config is not valid (config/README.md leads to the keys):{lines}")


def repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(map(str.lower, names)).items() if count > 1]


def conflicts(config: Config, shipped: Tree) -> Iterator[str]:
    """The rules that span several keys."""
    # A shipped source that is not in use gives way to the user's.
    for name in repeats({*config.sources.keys() - shipped["sources"], *config.sources_in_use}):
        yield f"sources: several names differ from {name!r} only in case."
    for name, source in config.sources.items():
        yield from source_conflicts(f"sources.{name}", source)
        is_read = source.path and source.unlabelled and name in config.sources_in_use
        if is_read and not config.takes_unlabelled(name):
            yield (
                f"sources.{name}.unlabelled: no column would use them. Give one of `classifiers` "
                "`options: {semi_supervised: true}`, and list it under `methods`."
            )
    named = {"datasets": config.datasets, "training.by_dataset": list(config.training.by_dataset)}
    yield from unknown_sources(config, named, labelled=True)

    for name in repeats(map(column_slug, [*METHODS, *config.classifiers])):
        yield f"classifiers: two columns would share the file name {name!r}; rename yours."
    yield from unknown_columns(config, "methods", config.methods)
    yield from unknown_columns(config, "baselines.methods", config.baselines.methods)
    for name, entry in config.classifiers.items():
        for key in sorted(entry.options.keys() & entry.search.keys()):
            yield f"classifiers.{name}.options.{key}: is searched too; give it in one place."

    if (other := config.evaluation and config.evaluation.compare_with) not in (
        None,
        *config.columns,
    ):
        yield f"evaluation.compare_with: must be one of {', '.join(config.columns)}, not {other!r}."

    grid = config.grid
    for name in sorted(grid.repeats.keys() - METHODS.keys()):
        yield f"grid.repeats: {name!r} is not one of {', '.join(METHODS)}."
    if grid.n_best > grid.n_points > 1:
        yield f"grid.n_best: must be at most the grid's {grid.n_points} points, not {grid.n_best}."
    for training in (config.training, *config.training.by_dataset.values()):
        yield from solver_conflicts("training", training.sdl_g, training.sdl_d)


def source_conflicts(key: str, source: Source) -> Iterator[str]:
    if sum(bool(getattr(source, kind)) for kind in source.KINDS) != 1:
        yield f"{key}: must have exactly one of {', '.join(source.KINDS)}."
    if bool(source.url) != bool(source.sha256):
        yield f"{key}: url and sha256 go together."
    if source.url and ((path := Path(source.path or "")).is_absolute() or ".." in path.parts):
        yield f"{key}.path: beside a url, it must be a name within the download."
    for option in [] if source.path else source.reader_options:
        yield f"{key}.{option}: applies only to a source with a path."


def unknown_sources(
    config: Config, named: Mapping[str, list[str]], labelled: bool
) -> Iterator[str]:
    allowed = [name for name, source in config.sources.items() if source.is_labelled == labelled]
    # Of the keys that share a wrong name, the first is where it was typed.
    wrong = {n: key for key, names in reversed([*named.items()]) for n in names if n not in allowed}
    for name, key in wrong.items():
        yield f"{key}: {name!r} is not among the sources for it: {', '.join(allowed)}."


def unknown_columns(config: Config, key: str, names: list[str]) -> Iterator[str]:
    known = [*METHODS, *config.classifiers]
    for index, name in enumerate(names):
        if name not in known:
            yield (
                f"{key}[{index}]: must be one of {', '.join(known)}, not {name!r}. "
                "Other columns are defined under classifiers."
            )


def solver_conflicts(key: str, *options: Options) -> Iterator[str]:
    if any(one.get("rescale") and one.get("solver") == "task-driven" for one in options):
        yield f"{key}: rescale needs the costs S*, which the task-driven solver lacks."


def unusable_classifiers(config: Config, stated: Tree) -> Iterator[str]:
    """Only those that the user `stated` are tried, since ours would cost a slow import."""
    for name in filter({*map(str, at(stated, "classifiers"))}.__contains__, config.columns):
        if fault := fault_of(config, name, {}, {}):
            yield f"classifiers.{name}: {fault}"
