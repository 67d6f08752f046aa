"""What a run gives. Every table, interval and test of a column is a view of these."""

import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, with_config
from pydantic_core import to_jsonable_python

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro._base.records import parse_record
from sdlrepro._base.values import Options
from sdlrepro.benchmark.records import Label, Trial
from sdlrepro.benchmark.runs import Draw
from sdlrepro.data.dataset import Dataset


@dataclass(frozen=True)
class Training:
    """How the model came about."""

    n_samples: int = 0
    options: Options = field(default_factory=dict)  # its arguments; of a vote, the first voter's
    trials: list[Trial] = field(default_factory=list)  # of a search within the run
    n_atoms: int | None = None  # in all the dictionaries of one set
    lambda0s: tuple[float, float] | None = None  # the least and greatest after the γ rule
    final_seconds: float | None = None  # of the last fits, without the search


class Answers(NamedTuple):
    """What a trained column says of some samples. A vote has its probabilities at no more cost."""

    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    voters: np.ndarray | None = None


@with_config(ConfigDict(arbitrary_types_allowed=True))
@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has a row for each test sample. Targets may be classes or numbers."""

    label: Label
    training: Training = field(default_factory=Training)
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    predicted: np.ndarray = field(default_factory=lambda: np.empty(0))
    rows: np.ndarray = field(default_factory=lambda: np.empty(0))  # in the data set, as it was read
    groups: np.ndarray | None = None
    n_copies: int = 0  # of training samples, which were left out of the test set
    split_recordings: tuple[str, ...] = ()  # in time, between the training and the test set
    draw: Draw | None = None
    # (n_test, n_classes), with NaN in rows that were not asked for. For numbers, 90% intervals.
    scores: np.ndarray | None = None
    voters: np.ndarray | None = None  # (n_test, n_voters): what each predicted alone
    are_probabilities: bool = False
    fit_seconds: float = np.nan  # of CPU time, with any search that the job made
    predict_seconds: float = np.nan
    peak_mb: float = np.nan  # of the whole job, with its data
    failure: str | None = None  # why there are none

    @classmethod
    def on(cls, data: Dataset, label: Label, training: Training, predicted: np.ndarray) -> Self:
        """Of the data's test set."""
        rows = np.arange(data.n_train, len(data.y))
        groups = None if data.groups is None else data.groups[rows]
        notes = data.n_copies, tuple(data.split_recordings)
        return cls(label, training, data.y_test, predicted, rows, groups, *notes)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: array[rows] for name, array in self._arrays.items()})

    def save(self, path: str) -> None:
        rest = {name: value for name, value in vars(self).items() if name not in self._arrays}
        write_npz(path, self._arrays | {"record": json.dumps(to_jsonable_python(rest)).encode()})

    @classmethod
    def load(cls, path: str) -> Self:
        arrays: dict = read_npz(path)
        return replace(parse_record(arrays.pop("record").item(), cls), **arrays)

    @property
    def _arrays(self) -> dict:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
