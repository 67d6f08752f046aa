"""Records: the small JSON files that carry results from the experiments to the report.

Errors are in percent.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from sdlrepro._base.values import Options
from sdlrepro.benchmark.ties import count_edges


@dataclass(frozen=True)
class Label:
    """What a record is about. The data set's name is in lower case, as in the CSVs."""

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


@dataclass(frozen=True)
class Score:
    """A finished classifier's mistakes on the test set, by which two can be compared in pairs."""

    label: Label
    n_train: int
    n_test: int
    wrong: list[int]
    options: Options = field(default_factory=dict)
    sets: list["Score"] = field(default_factory=list)  # each voting set alone
    trials: list[Trial] = field(default_factory=list)  # a variant's own search
    n_atoms: int | None = None  # in all the dictionaries of one of a variant's sets
    lambda0s: tuple[float, float] | None = None  # the least and greatest after the γ rule
    fit_seconds: float | None = None
    log_loss: float | None = None
    calibration_error: float | None = None
    mistaken_as: list[int] = field(default_factory=list)  # the class given to each of `wrong`
    certainty: list[float] = field(default_factory=list)  # and how surely, if the classifier says
    balanced_error: float | None = None  # the mean of the classes' errors
    unevenness: float = 1.0  # the test set's largest class over its smallest
    n_copies: int = 0  # of training samples, which were left out of the test set

    @property
    def error(self) -> float:
        return 100 * len(self.wrong) / self.n_test


def ranked(points: Iterable[GridPoint]) -> list[GridPoint]:
    """The best first. Ties go to the inside of the grid, and then to the smaller k and κ."""
    points = sorted(points, key=lambda point: (point.n_components, point.kappa))
    edges = count_edges([{"k": point.n_components, "kappa": point.kappa} for point in points])
    return [
        points[i] for i in sorted(range(len(points)), key=lambda i: (points[i].error, edges[i]))
    ]


def shortlist(ranking: list[GridPoint]) -> list[GridPoint]:
    """The best point of each k, then the second best of each, and so on.

    Short training tells little about k, so no k is left out for its sake.
    """
    sizes = [point.n_components for point in ranking]
    turns = [sizes[:place].count(k) for place, k in enumerate(sizes)]
    return [ranking[place] for place in sorted(range(len(ranking)), key=turns.__getitem__)]


def with_finalists(cheap: list[GridPoint], finalists: Iterable[GridPoint]) -> list[GridPoint]:
    """The finalists, best first. A tie goes to the one that the cheap ranking has first."""
    places = {(point.n_components, point.kappa): place for place, point in enumerate(cheap)}
    return sorted(finalists, key=lambda p: (p.error, places[p.n_components, p.kappa]))
