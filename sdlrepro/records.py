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

from sdlrepro._files import write_text
from sdlrepro.ties import count_edges
from sdlrepro.values import Options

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


@dataclass(frozen=True)
class TextureRun:
    """Table 2's six methods at one training size m, with one seed."""

    dataset: str
    m: int
    block_sizes: list[int]  # the test patches in each spatial block
    methods: dict[str, TextureScore]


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


def read_record(path: str | Path, kind: type[Record]) -> Record:
    return _adapter(kind).validate_python(json.loads(Path(path).read_text(encoding="utf-8")))


def read_records(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    return [read_record(path, kind) for path in paths]


def read_lists(paths: Iterable[str | Path], kind: type[Record]) -> list[Record]:
    """The records of files that each hold several."""
    return [one for several in read_records(paths, list[kind]) for one in several]  # type: ignore[valid-type]


def write_record(path: str | Path, record: Any) -> None:
    write_text(path, json.dumps(to_jsonable_python(record), indent=1, ensure_ascii=False) + "\n")
