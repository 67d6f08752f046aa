"""Records: the small JSON files that carry results from the experiments to the report.

Errors are in percent.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from sdlrepro._base.files import write_text
from sdlrepro._base.values import Options
from sdlrepro.ties import count_edges

Record = TypeVar("Record")
_adapter: Any = cache(TypeAdapter)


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

    @property
    def error(self) -> float:
        return 100 * len(self.wrong) / self.n_test


@dataclass(frozen=True)
class TextureScore:
    chosen: Trial
    error: float
    wrong_by_block: list[int]
    trials: list[Trial] = field(default_factory=list)


@dataclass(frozen=True)
class TextureRun:
    """Table 2's six methods, or some of them, at one training size m and with one seed."""

    dataset: str
    m: int
    block_sizes: list[int]  # the test patches in each spatial block
    methods: dict[str, TextureScore]


@dataclass(frozen=True)
class TextureVariantRun:
    """An SDL method trained in another way, beside its REC."""

    label: Label
    run: TextureRun
    solver: str
    lambda0: float | None = None  # after the γ rule


@dataclass(frozen=True)
class Screened:
    """Two textures that the survey looked at."""

    textures: tuple[str, str]
    error: float  # of REC BL, on validation data
    is_drawn: bool


@dataclass(frozen=True)
class Traits:
    """What might explain the gain on two textures. None of it comes from the test patches."""

    faint_share: float  # of the classes' divergence, in the directions of least variance
    gaussian_lead: float  # of a Gaussian classifier on REC BL, in percent of REC BL's error
    residual_gap: float  # between the classes' reconstruction errors, in standard deviations
    overfit: float  # REC BL's validation error less its training error, in percent of the former


@dataclass(frozen=True)
class SurveyedPair:
    screened: Screened
    traits: Traits
    runs: list[TextureRun]  # by growing m; the last has all six methods


@dataclass(frozen=True)
class ProbePoint:
    mu: float
    svm_costs: list[float]  # the C of each dictionary's SVM
    wrong_by_sample: list[int]  # how many of those SVMs are wrong on each test sample

    @property
    def error(self) -> float:
        return 100 * fmean(self.wrong_by_sample) / len(self.svm_costs)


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


def read_record(path: str | Path, kind: type[Record]) -> Record:
    return _adapter(kind).validate_python(json.loads(Path(path).read_text(encoding="utf-8")))


def read_records(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    return [read_record(path, kind) for path in paths]


def read_lists(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    """The records of files that each hold several."""
    return [one for several in read_records(paths, list[kind]) for one in several]  # type: ignore[valid-type]


def write_record(path: str | Path, record: Any) -> None:
    write_text(path, json.dumps(to_jsonable_python(record), indent=1, ensure_ascii=False) + "\n")
