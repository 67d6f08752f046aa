"""A labelled data set, in the one form that every source is read into."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.data.reading import Reading
from sdlrepro.data.scale import centre_and_spread

SPLIT_KEYS = ("X_train", "y_train", "X_test", "y_test")
_READING = TypeAdapter(Reading)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A training and a test set.

    X is (n_samples, n_features), in float32 unless that would lose the signal. No sample has been
    centred or normalised. Only series may hold NaN: as gaps, and after their end. y is int64
    (n_samples,) and indexes `class_names`. The other arrays cover X_train and then X_test.
    """

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    inputs: np.ndarray  # the file or row that each sample came from
    reading: Reading
    groups: np.ndarray | None = None  # equal for copies and in a user's group; None without either
    n_copies: int = 0  # the test samples that were left out, as copies of training samples
    is_given_split: bool = False  # whether the source came with this split
    unstandardised: np.ndarray | None = None  # the rows, if X is standardised
    unlabelled: np.ndarray | None = None  # further rows, which are never kept standardised

    @property
    def test_inputs(self) -> np.ndarray:
        return self.inputs[len(self.y_train) :]

    @property
    def groups_train(self) -> np.ndarray | None:
        return None if self.groups is None else self.groups[: len(self.y_train)]

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.reading.classes))

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.reading.shape

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(height, width) or (height, width, channels), if the rows are images."""
        return self.sample_shape if self.reading.is_image else None

    def resplit(self, train_rows: np.ndarray, test_rows: np.ndarray) -> Self:
        """Another split. The rows count through X_train and then X_test.

        Those on neither side lose their labels.
        """
        rows, y = np.r_[train_rows, test_rows], np.r_[self.y_train, self.y_test]
        if len(train_rows) == len(self.y_train) and np.array_equal(rows, np.arange(len(y))):
            return self
        X = np.r_[self.X_train, self.X_test] if self.unstandardised is None else self.unstandardised
        unlabelled = np.delete(X, rows, axis=0)
        unlabelled = unlabelled if self.unlabelled is None else np.r_[unlabelled, self.unlabelled]
        data = replace(
            self,
            X_train=X[train_rows],
            y_train=y[train_rows],
            X_test=X[test_rows],
            y_test=y[test_rows],
            inputs=self.inputs[rows],
            groups=None if self.groups is None else self.groups[rows],
            n_copies=0,
            is_given_split=False,
            unlabelled=unlabelled if len(unlabelled) else None,
        )
        return data if self.unstandardised is None else data.standardised()

    def standardised(self) -> Self:
        """Each feature, or each channel of series, gets mean 0 and deviation 1 on X_train."""
        reading, X = self.reading, np.r_[self.X_train, self.X_test]
        values = self.X_train.reshape(-1, reading.n_channels) if reading.is_series else self.X_train
        centres, spreads = zip(*map(centre_and_spread, values.T), strict=True)
        reading = replace(reading, centres=centres, spreads=spreads)
        X_train, X_test = np.split(reading.standardised(X), [len(self.y_train)])
        return replace(self, X_train=X_train, X_test=X_test, reading=reading, unstandardised=X)

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        write_npz(path, arrays | {"reading": _READING.dump_json(self.reading)})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays = read_npz(path)
        if missing := {*SPLIT_KEYS, "inputs", "reading"} - arrays.keys():
            raise ValueError(f"{path}: not a prepared data set: no {', '.join(sorted(missing))}")
        reading = _READING.validate_json(arrays.pop("reading").item())
        fields: dict = {
            name: array if array.ndim else array.item() for name, array in arrays.items()
        }
        return cls(reading=reading, **fields)


def class_name(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)
