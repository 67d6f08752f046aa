"""A labelled data set, in the one form that every source is read into."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdlrepro._files import read_npz, write_npz

SPLIT_KEYS = ("X_train", "y_train", "X_test", "y_test")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A training and a test set.

    X is float32 (n_samples, n_features), neither centred nor normalised. y is int64 (n_samples,)
    and indexes `class_names`. `image_shape` is (height, width) if the rows are images.
    """

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    class_names: tuple[str, ...]
    image_shape: tuple[int, int] | None

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.image_shape or self.X_train.shape[1:]

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        shape = np.array(self.image_shape or (), dtype=np.int64)
        write_npz(path, vars(self) | {"image_shape": shape})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays = read_npz(path)
        if missing := {*SPLIT_KEYS, "class_names", "image_shape"} - arrays.keys():
            raise ValueError(f"{path}: not a prepared data set: no {', '.join(sorted(missing))}")
        return cls(
            **{key: arrays[key] for key in SPLIT_KEYS},
            class_names=tuple(arrays["class_names"].tolist()),
            image_shape=tuple(arrays["image_shape"].tolist()) or None,
        )
