"""A run is one column on one split of a data set. This is what its job is told, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Grid, Options, Preprocess
from sdlrepro.benchmark.records import GridPoint, Label, Tuning
from sdlrepro.data.splits import Folds

Base = TypeVar("Base")
# They are imported by name, so that a column which is not saved does not depend on them.
SAVING = ("sdlrepro.estimators.storage.save", "sdlrepro.estimators.workflow_model.wrapped")


def asks_for_unlabelled(options: Options, search: Grid) -> bool:
    """Whether `semi_supervised` is or may be true, for the estimator or a step of its pipeline."""
    choices = {key: [value] for key, value in options.items()} | search
    return any(any(choices[key]) for key in choices if key.split("__")[-1] == "semi_supervised")


@dataclass(frozen=True)
class Classifier:
    """Any scikit-learn classifier, and the form in which it wants its samples."""

    estimator: str  # the dotted name of its class, or of a function that makes it
    options: Options
    preprocess: Preprocess = None
    keep_shape: bool = False

    @property
    def is_ours(self) -> bool:
        """Whether it is one of the library's estimators, whose models can be saved."""
        return self.estimator.rpartition(".")[0] == "sdlrepro"

    @property
    def is_semi_supervised(self) -> bool:
        return asks_for_unlabelled(self.options, {})

    def updated(self, options: Options) -> Self:
        return replace(self, options=self.options | options)

    def build(self) -> Any:
        """The unfitted estimator. As in scikit-learn, `step__name` reaches into a pipeline."""
        nested = {key: value for key, value in self.options.items() if "__" in key}
        direct = {key: value for key, value in self.options.items() if key not in nested}
        model = import_named(self.estimator)(**direct)
        return model.set_params(**nested) if nested else model


@dataclass(frozen=True)
class Search(Generic[Base]):
    """Every choice of a grid, validated on top of a `Classifier` or a dictionary's `Settings`."""

    base: Base
    grid: Grid
    folds: Folds


@dataclass(frozen=True)
class Fitting:
    """The recipe of any scikit-learn classifier: a search, and then one fit."""

    search: Search[Classifier]
    seed: int
    max_train: int | None = None


@dataclass(frozen=True)
class Draw:
    """Which of a data set's repeated splits is meant."""

    seed: int
    number: int  # from 0
    folds: int | None = None
    n_per_class: int = 0  # 0 for all
    keeps_split: bool = False  # then draws differ only in their seeds, and in `n_per_class`' picks

    @property
    def name(self) -> str:
        return f"{self.number}-n{self.n_per_class}" if self.n_per_class else str(self.number)


@dataclass(frozen=True)
class Run:
    label: Label
    trainer: str  # the dotted name of a function of the training data, the recipe and `Finished`
    recipe: Any
    draw: Draw | None = None  # None for the source's own split
    # Scores take as long again as the predictions, so a run asks only for those that it shows.
    scores: Literal["all", "of mistakes", "probabilities", "none"] = "all"


class Finished(NamedTuple):
    """The stages of a run that other jobs have done. Its trainer does the rest."""

    tuned: Tuning | None = None
    points: Sequence[GridPoint] = ()
    finalists: Sequence[GridPoint] = ()
    sets: Sequence[str] = ()  # model files
