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

    X is float32 (n_samples, n_features), and no sample has been centred or normalised. y is int64
    (n_samples,) and indexes `class_names`.
    """

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    test_inputs: np.ndarray  # (n_test,) the file or row that each test sample came from
    reading: Reading

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.reading.classes))

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.reading.shape

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(height, width) or (height, width, channels), if the rows are images."""
        return self.sample_shape if len(self.sample_shape) > 1 else None

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        write_npz(path, vars(self) | {"reading": _READING.dump_json(self.reading)})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays = read_npz(path)
        if missing := {*SPLIT_KEYS, "test_inputs", "reading"} - arrays.keys():
            raise ValueError(f"{path}: not a prepared data set: no {', '.join(sorted(missing))}")
        return cls(reading=_READING.validate_json(arrays.pop("reading").item()), **arrays)


def class_name(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)
