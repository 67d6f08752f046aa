"""Refusing a config, in words that name the key and what it allows."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Grid, Options, suggestion
from sdlrepro.benchmark.config.schema import TASK_METRICS, Config, Source, column_slug
from sdlrepro.benchmark.runs import Classifier
from sdlrepro.data.options import Task
from sdlrepro.learning.settings import METHODS
from sdlrepro.pipeline.yaml_files import ConfigError, Tree

_MAX_PROBLEMS = 6
_ESTIMATORS = {  # by scikit-learn's names for them
    "classifier": ("classification", "a classifier"),
    "regressor": ("regression", "a regressor"),
    "outlier_detector": ("novelty", "an outlier detector"),
}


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

    yield from _task_conflicts(config)
    other = config.evaluation and config.evaluation.compare_with
    if other and other not in config.columns:
        yield f"evaluation.compare_with: must be one of {', '.join(config.columns)}, not {other!r}."

    grid = config.grid
    for name in sorted(grid.repeats.keys() - METHODS.keys()):
        yield f"grid.repeats: {name!r} is not one of {', '.join(METHODS)}."
    if grid.n_best > grid.n_points > 1:
        yield f"grid.n_best: must be at most the grid's {grid.n_points} points, not {grid.n_best}."
    for training in (config.training, *config.training.by_dataset.values()):
        yield from solver_conflicts("training", training.sdl_g, training.sdl_d)


def _task_conflicts(config: Config) -> Iterator[str]:
    task, evaluation = config.task, config.evaluation
    for name in (name for name in config.datasets if config.task_of(name) != task):
        yield (
            f"datasets: {config.datasets[0]!r} is for {task}, and {name!r} for "
            f"{config.task_of(name)}. One table has one `task`, so give each a config of its own."
        )
    if evaluation and evaluation.metric not in (None, *TASK_METRICS[task]):
        names = ", ".join(TASK_METRICS[task])
        yield f"evaluation.metric: must be one of {names}, not {evaluation.metric!r}."
    columns = config.classifiers.keys() & config.columns
    if task == "novelty" and any(map(config.search_of, columns)):
        yield "`task: novelty` trains on no faults, so it can have no `search`."
    if task != "classification":
        for name in filter(METHODS.__contains__, config.columns):
            yield f"methods: {name} is a classifier, and the sources have `task: {task}`."
        if evaluation and evaluation.n_per_class:
            yield f"evaluation.n_per_class: the sources have `task: {task}`, and no classes."


def source_conflicts(key: str, source: Source) -> Iterator[str]:
    if sum(bool(getattr(source, kind)) for kind in source.KINDS) != 1:
        yield f"{key}: must have exactly one of {', '.join(source.KINDS)}."
    if bool(source.url) != bool(source.sha256):
        yield f"{key}: url and sha256 go together."
    if source.url and ((path := Path(source.path or "")).is_absolute() or ".." in path.parts):
        yield f"{key}.path: beside a url, it must be a name within the download."
    if source.sets and (source.url or not source.path):
        yield f"{key}.sets: applies only to a source with a path."
    for option, _ in source.alarms if source.task != "novelty" else ():
        yield f"{key}.{option}: applies only with `task: novelty`."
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
    for key, names in named.items():
        for name in names if key != "datasets" else ():
            if (task := config.task_of(name)) != "classification":
                yield f"{key}: needs classes, but {name!r} has `task: {task}`."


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


def column_fault(config: Config, name: str, options: Options, search: Grid) -> str | None:
    """What is wrong with a column's classifier under these changes. It may import users' code."""
    if name in METHODS:
        return None
    entry, grid = config.classifiers[name], config.search_of(name) | search
    first = {key: values[0] for key, values in grid.items() if key not in options}
    fault = _fault(Classifier(entry.estimator, entry.options | options | first), config.task)
    return fault and f"{entry.estimator} {fault}"


def _fault(classifier: Classifier, task: Task) -> str | None:
    # The user's code runs here, and may raise anything.
    try:
        parameters = inspect.signature(import_named(classifier.estimator)).parameters
    except Exception as error:
        return f"cannot be imported: {type(error).__name__}: {error}"
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in classifier.options:
            if "__" not in name and name not in parameters:
                return f"takes no argument {name!r}. {suggestion(name, list(parameters))}"
    try:
        model = classifier.build()
    except Exception as error:
        return f"cannot be built: {type(error).__name__}: {error}"
    wanted = dict(_ESTIMATORS.values())[task]
    if missing := [name for name in ("fit", "predict") if not hasattr(model, name)]:
        return f"is not {wanted}: it has no {' or '.join(missing)}."
    found = hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().estimator_type
    if found in _ESTIMATORS and _ESTIMATORS[found][0] != task:
        return f"is {_ESTIMATORS[found][1]}, not {wanted}. See the source's `task`."
    return None
