"""The registry of Table 1's columns: the paper's six methods, and the config's `classifiers`."""

import inspect
from dataclasses import dataclass

from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Grid, Options, suggestion
from sdlrepro.benchmark.classifier import Classifier
from sdlrepro.benchmark.config.schema import ClassifierEntry, Config
from sdlrepro.learning.settings import METHODS, Method
from sdlrepro.pipeline.identity import slug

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
        return Classifier(self.entry.estimator, {}).is_ours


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


def fault_of(config: Config, name: str, options: Options, search: Grid) -> str | None:
    """What is wrong with a column's classifier under these changes. It may import users' code."""
    if (column := all_columns(config)[name]).method:
        return None
    searched = {key: one for key, one in (column.search | search).items() if key not in options}
    entry = column.entry
    return classifier_fault(Classifier(entry.estimator, entry.options | options), searched)


def classifier_fault(classifier: Classifier, search: Grid) -> str | None:
    fault = _fault(classifier.updated({key: values[0] for key, values in search.items()}))
    return fault and f"{classifier.estimator} {fault}"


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
