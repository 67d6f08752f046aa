"""The small JSON records of a search, and how it chooses among them. Errors are in percent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from statistics import fmean

import numpy as np

from sdlrepro._base.values import Options


@dataclass(frozen=True)
class Label:
    """What a result is about, in the words of the CSVs."""

    dataset: str
    method: str
    experiment: str = ""
    variant: str = ""


@dataclass(frozen=True)
class Trial:
    choice: Options  # the arguments that were searched
    error: float | None  # on validation data; None if the classifier refused the choice


@dataclass(frozen=True)
class Tuning:
    label: Label
    trials: list[Trial]
    best: int | None  # None if there was nothing to search
    inherited: Options = field(default_factory=dict)  # what REC's tuning had chosen
    start_error: float | None = None  # SDL-D's REC start, on the same folds

    @property
    def falls_back(self) -> bool:
        """Whether every choice validated worse than the start."""
        errors = [trial.error for trial in self.trials if trial.error is not None]
        return self.start_error is not None and self.start_error < min(errors)

    @property
    def final(self) -> Options:
        """What Table 1's sets are trained with."""
        return self.chosen | ({"method": "rec"} if self.falls_back else {})

    @property
    def chosen(self) -> Options:
        return self.inherited | ({} if self.best is None else self.trials[self.best].choice)


@dataclass(frozen=True)
class GridPoint:
    """One method's cross-validation at one (k, κ)."""

    label: Label
    n_components: int
    kappa: float
    errors: list[float]  # by fold

    @property
    def error(self) -> float:
        return round(fmean(self.errors), 9)  # so that equal counts of mistakes tie

    @property
    def options(self) -> Options:
        return {"n_components": self.n_components, "kappa": self.kappa}


def central_best(choices: Sequence[Options], errors: Sequence[float], last: bool = False) -> int:
    """The lowest error; then the fewest edges; then the middle of the tied; then the order.

    On little data many choices tie. One at the grid's edge is the likeliest to fail on new samples.
    """
    tied = np.flatnonzero(np.round(errors, 9) == np.round(errors, 9).min())[:: -1 if last else 1]
    ranks = _ranks(choices)[tied]
    distances = np.abs(ranks - (ranks.min(axis=0) + ranks.max(axis=0)) / 2).sum(axis=1)
    return int(tied[np.lexsort([distances, count_edges(choices)[tied]])[0]])


def count_edges(choices: Sequence[Options]) -> np.ndarray:
    """For each choice, the number of its arguments that are the least or greatest of all."""
    ranks = _ranks(choices)
    return ((ranks == 0) | (ranks == ranks.max(axis=0))).sum(axis=1)


def _ranks(choices: Sequence[Options]) -> np.ndarray:
    """(n_choices, n_axes): the place of each value among those of its argument, if numbers."""
    axes = [[choice.get(key) for choice in choices] for key in choices[0]]
    ordered = [axis for axis in axes if all(isinstance(value, Real) for value in axis)]
    ranks = [np.unique(np.array(axis), return_inverse=True)[1] for axis in ordered]
    return np.reshape(ranks, (len(ordered), len(choices))).T
