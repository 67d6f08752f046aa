"""A labelled data set, in the one form that every source is read into."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from sdlrepro._base.files import read_npz, write_npz
from sdlrepro.data.reading import Reading

SPLIT_KEYS = ("X_train", "y_train", "X_test", "y_test")
_READING = TypeAdapter(Reading)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A training and a test set.

    X is (n_samples, n_features), in float32 unless that would lose the signal. No sample has been
    centred or normalised. Only series may hold NaN: as gaps, and after their end. y is int64
    (n_samples,) and indexes `class_names`.
    """

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    test_inputs: np.ndarray  # (n_test,) the file or row that each test sample came from
    reading: Reading
    groups_train: np.ndarray | None = None  # (n_train,) equal for copies, if there are any
    n_copies: int = 0  # the test samples that were left out, as copies of training samples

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

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        write_npz(path, arrays | {"reading": _READING.dump_json(self.reading)})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays = read_npz(path)
        if missing := {*SPLIT_KEYS, "test_inputs", "reading"} - arrays.keys():
            raise ValueError(f"{path}: not a prepared data set: no {', '.join(sorted(missing))}")
        reading = _READING.validate_json(arrays.pop("reading").item())
        return cls(reading=reading, n_copies=int(arrays.pop("n_copies", 0)), **arrays)


def class_name(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)
