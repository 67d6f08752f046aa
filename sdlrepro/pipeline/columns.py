"""The registry of Table 1's columns: the paper's six methods, and the config's `classifiers`."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass

from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Grid, Options, suggestion
from sdlrepro.learning.settings import METHODS, Method
from sdlrepro.pipeline.identity import slug
from sdlrepro.pipeline.schema import ClassifierEntry, Config
from sdlrepro.specs import Classifier

_SDL = ClassifierEntry(estimator="sdlrepro.SDLClassifier")


@dataclass(frozen=True)
class Column:
    name: str
    entry: ClassifierEntry
    search: Grid  # what is tuned once on each data set
    method: Method | None = None  # for the paper's six, which also get the (k, κ) grid and a vote

    @property
    def slug(self) -> str:
        return column_slug(self.name)

    @property
    def is_ours(self) -> bool:
        """Whether its model can be saved."""
        return self.entry.estimator in (_SDL.estimator, "sdlrepro.ShiftInvariantClassifier")


def column_slug(name: str) -> str:
    return slug(name.replace(" ", "-"))


def all_columns(config: Config) -> dict[str, Column]:
    """Every column that the config could ask for, by name."""
    columns = {
        name: Column(name, _SDL, config.tuning.search.grid(method.family), method)
        for name, method in METHODS.items()
    }
    for name, entry in config.classifiers.items():
        inherited = config.baselines.search.get(name, {})
        search = {key: values for key, values in inherited.items() if key not in entry.options}
        columns[name] = Column(name, entry, search | entry.search)
    return columns


def unusable_classifiers(config: Config, trusted: Config) -> Iterator[str]:
    """What is wrong with the classifiers in use. Those of `trusted` are spared a slow import."""
    spared = [(c.estimator, c.options.keys()) for _, c in _classifiers_in_use(trusted)]
    spared += [(entry.estimator, entry.options.keys()) for entry in trusted.classifiers.values()]
    for key, classifier in _classifiers_in_use(config):
        is_new = (classifier.estimator, classifier.options.keys()) not in spared
        if is_new and (fault := _fault(classifier)):
            yield f"{key}: {classifier.estimator} {fault}"


def _classifiers_in_use(config: Config) -> Iterator[tuple[str, Classifier]]:
    """Each with the key that defines it, and with the first value of all that it searches."""

    def first(grid: Grid) -> Options:
        return {key: values[0] for key, values in grid.items()}

    columns = all_columns(config)
    uses = [(f"classifiers.{name}", name, Options()) for name in config.columns]
    for index, variant in enumerate(config.extensions.variants):
        changes = variant.options | first(variant.search)
        uses.append((f"extensions.variants[{index}]", variant.method, changes))
    for key, name, changes in uses:
        if not (column := columns[name]).method:
            options = column.entry.options | first(column.search) | changes
            yield key, Classifier(column.entry.estimator, options)


def _fault(classifier: Classifier) -> str | None:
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
    if missing := [name for name in ("fit", "predict") if not hasattr(model, name)]:
        return f"is not a classifier: it has no {' or '.join(missing)}."
    if hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().regressor_tags:
        return "is a regressor, not a classifier."
    return None
