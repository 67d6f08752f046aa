"""A labelled data set, in the one form that every source is read into."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.data.collection import PER_SAMPLE, Collection, joined, stacked
from sdlrepro.data.names import class_name
from sdlrepro.data.options import Task
from sdlrepro.data.schema import Schema
from sdlrepro.data.units import measure_units
from sdlrepro.data.windows import parted_in_time, shared_recordings

_NUMBERS = ("n_train", "n_copies", "is_given_split", "task")
_COLLECTIONS, _PARTS = ("samples", "unlabelled"), ("values", "lengths", *PER_SAMPLE)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A training and a test set. No sample has been centred or normalised.

    The targets index `class_names`, or are numbers if there are none. Groups are equal for copies
    and within a user's group, and are None if there are neither.
    """

    samples: Collection  # the training set and then the test set, not yet standardised
    n_train: int
    schema: Schema
    n_copies: int = 0  # the test samples that were left out, as copies of training samples
    is_given_split: bool = False  # whether the source came with this split
    unlabelled: Collection | None = None  # not yet standardised either
    task: Task = "classification"

    @cached_property
    def train(self) -> Collection:
        return self.schema.standardised(self.samples[: self.n_train])

    @cached_property
    def test(self) -> Collection:
        return self.schema.standardised(self.samples[self.n_train :])

    @cached_property
    def X_train(self) -> np.ndarray:
        """Whole flat rows (n_train, n_features), as the paper's methods take them."""
        return self.train.as_rows(self.schema.shape)

    @cached_property
    def X_test(self) -> np.ndarray:
        return self.test.as_rows(self.schema.shape)

    @property
    def y(self) -> np.ndarray:
        assert self.samples.targets is not None
        return self.samples.targets

    @property
    def strata(self) -> np.ndarray:
        """What every split keeps in proportion: the classes, if there are any."""
        return self.y if self.schema.classes else np.zeros(len(self.y), int)

    @property
    def y_train(self) -> np.ndarray:
        return self.y[: self.n_train]

    @property
    def y_test(self) -> np.ndarray:
        return self.y[self.n_train :]

    @property
    def inputs(self) -> np.ndarray:
        """The file or row that each sample came from."""
        return self.samples.ids

    @property
    def groups(self) -> np.ndarray | None:
        return self.samples.groups

    @cached_property
    def groups_train(self) -> np.ndarray | None:
        """For validation, which must part a class's only training recording too."""
        train = replace(self.samples, targets=self.strata)[: self.n_train]
        return None if train.groups is None else parted_in_time(train, train.groups)

    @property
    def split_recordings(self) -> list[str]:
        """Those that are split in time, between the training and the test set."""
        return shared_recordings(self.samples[: self.n_train], self.samples[self.n_train :])

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.schema.classes))

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(height, width) or (height, width, channels), if the samples are images."""
        return self.schema.input_shape if self.schema.kind == "image" else None

    def named(self, y: np.ndarray) -> np.ndarray:
        """Targets as the user knows them."""
        return np.array(self.class_names)[y] if self.schema.classes else y

    def without_test_set(self) -> Self:
        return replace(self, samples=self.samples[: self.n_train])

    def resplit(self, train_rows: np.ndarray, test_rows: np.ndarray) -> Self:
        """Another split of `samples`. Those on neither side lose their labels."""
        rows, every = np.r_[train_rows, test_rows], np.arange(len(self.samples))
        if len(train_rows) == self.n_train and np.array_equal(rows, every):
            return self
        rest = replace(self.samples[np.delete(every, rows)], targets=None, groups=None)
        unlabelled = joined([rest, self.unlabelled]) if self.unlabelled else rest
        data = type(self)(self.samples[rows], len(train_rows), self.schema, task=self.task)
        data = replace(data, unlabelled=unlabelled or None)
        return data.standardised() if self.schema.centres else data

    def standardised(self) -> Self:
        """Each feature, or each channel of series, gets mean 0 and deviation 1 in training."""
        X = self.samples[: self.n_train].padded()
        centres, spreads, *_ = (tuple(part.tolist()) for part in measure_units(X, X))
        return replace(self, schema=replace(self.schema, centres=centres, spreads=spreads))

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        arrays = {name: getattr(self, name) for name in _NUMBERS}
        for name in _COLLECTIONS:
            own = getattr(self, name)
            parts = {part: getattr(own, part) for part in _PARTS} if own else {}
            arrays |= {f"{name} {part}": x for part, x in parts.items() if x is not None}
        write_npz(path, arrays | {"schema": self.schema.to_json()})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays: Any = read_npz(path)
        if "schema" not in arrays:
            raise ValueError(f"{path}: not a prepared data set: it has no schema.")
        schema = Schema.from_json(arrays["schema"].item())
        fields = {name: arrays[name].item() for name in _NUMBERS}
        for name in (name for name in _COLLECTIONS if f"{name} ids" in arrays):
            known = {part: arrays.get(f"{name} {part}") for part in _PARTS}
            values, lengths = known.pop("values"), known.pop("lengths")
            if np.ptp(lengths):
                samples = stacked(np.split(values, lengths.cumsum()[:-1]))
            else:
                samples = values.reshape(len(lengths), -1, *schema.shape[1:])
            fields[name] = schema.describe(Collection(samples, **known))
        return cls(schema=schema, **fields)
