"""Labelled data sets, from any source, in one form."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdlrepro._files import MAX_NPZ_BYTES, read_npz, write_npz
from sdlrepro.data.folders import find_images, image_files
from sdlrepro.data.idx import read_idx
from sdlrepro.data.images import read_grey
from sdlrepro.data.usps import read_usps

__all__ = [
    "Dataset",
    "image_files",
    "load_image_folder",
    "load_mnist",
    "load_npz",
    "load_sklearn_digits",
    "load_usps",
]

# Lower than the limit on reading, so that whatever can be prepared can be loaded again.
MAX_DATASET_BYTES = MAX_NPZ_BYTES * 3 // 4
MIN_TRAIN_PER_CLASS = 2
_SPLIT_KEYS = ("X_train", "y_train", "X_test", "y_test")

_Part = tuple[np.ndarray, np.ndarray]  # samples and their labels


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

    def save(self, path: str | Path) -> None:
        """Write an uncompressed .npz, atomically."""
        shape = np.array(self.image_shape or (), dtype=np.int64)
        write_npz(path, vars(self) | {"image_shape": shape})

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        """Read what `save` wrote."""
        arrays = read_npz(path)
        if missing := {*_SPLIT_KEYS, "class_names", "image_shape"} - arrays.keys():
            raise ValueError(f"{path}: not a prepared data set: no {', '.join(sorted(missing))}")
        return cls(
            **{key: arrays[key] for key in _SPLIT_KEYS},
            class_names=tuple(arrays["class_names"].tolist()),
            image_shape=tuple(arrays["image_shape"].tolist()) or None,
        )


def load_mnist(folder: str | Path) -> Dataset:
    """MNIST from its four gzipped IDX files, with pixels in [0, 1]."""
    train, test = (
        (
            read_idx(Path(folder, f"{part}-images-idx3-ubyte.gz")) / np.float32(255),
            read_idx(Path(folder, f"{part}-labels-idx1-ubyte.gz")),
        )
        for part in ("train", "t10k")
    )
    return _from_split(folder, train, test)


def load_usps(folder: str | Path) -> Dataset:
    """USPS from zip.train.gz and zip.test.gz, with pixels in [0, 1]."""
    train, test = (read_usps(Path(folder, f"zip.{part}.gz")) for part in ("train", "test"))
    return _from_split(folder, train, test)


def load_sklearn_digits(test_fraction: float, seed: int) -> Dataset:
    """The 1,797 digits of 8×8 pixels that ship with scikit-learn, with pixels in [0, 1]."""
    from sklearn.datasets import load_digits  # A slow import that no other loader needs.

    digits = load_digits()
    whole = digits.images / 16, digits.target
    return _from_whole("scikit-learn's digits", whole, test_fraction, seed)


def load_npz(path: str | Path, test_fraction: float, seed: int) -> Dataset:
    """An .npz with X_train, y_train, X_test and y_test, or with X and y, which are then split.

    Keys may be in any case. X is (n, n_features) or (n, height, width), and keeps its scale.
    y is (n,) numbers or strings.
    """
    stored = read_npz(path)
    arrays = {key.lower(): array for key, array in stored.items()}
    if len(arrays) < len(stored):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(stored)}")
    split_keys = {key.lower() for key in _SPLIT_KEYS}
    if split_keys <= arrays.keys():
        train, test = ((arrays[f"x_{part}"], arrays[f"y_{part}"]) for part in ("train", "test"))
        return _from_split(path, train, test)
    # Beside half of a split, X and y are ambiguous: a new split would ignore the user's test set.
    if {"x", "y"} <= arrays.keys() and not split_keys & arrays.keys():
        return _from_whole(path, (arrays["x"], arrays["y"]), test_fraction, seed)
    raise ValueError(
        f"{path}: expected the arrays X and y, or X_train, y_train, X_test and y_test; "
        f"found {', '.join(stored) or 'none'}"
    )


def load_image_folder(path: str | Path, test_fraction: float, seed: int) -> Dataset:
    """A folder of images per class, which is then split, or train/ and test/ holding such folders.

    The images must have one size. Pixels are grey levels in [0, 1].
    """
    parts = find_images(path)
    files = [file for part in parts for members in part.values() for file in members]
    labels = np.array([name for part in parts for name, members in part.items() for _ in members])
    images = _read_images(path, files)
    if len(parts) == 1:
        return _from_whole(path, (images, labels), test_fraction, seed)
    n_train = sum(map(len, parts[0].values()))
    train, test = (images[:n_train], labels[:n_train]), (images[n_train:], labels[n_train:])
    return _from_split(path, train, test)


def _read_images(folder: str | Path, files: list[Path]) -> np.ndarray:
    height, width = read_grey(files[0]).shape
    _check_size(folder, len(files) * height * width)
    images = np.empty((len(files), height, width), np.float32)
    for index, file in enumerate(files):
        image = read_grey(file)
        if image.shape != (height, width):
            raise ValueError(
                f"{file} is {image.shape[1]}×{image.shape[0]} pixels, but {files[0]} is "
                f"{width}×{height}; all images must have the same size"
            )
        images[index] = image
    return images


def _from_whole(source: str | Path, whole: _Part, test_fraction: float, seed: int) -> Dataset:
    """Hold out `test_fraction` of each class, or less if too few would be left to train on."""
    if not 0 < test_fraction < 1:
        raise ValueError(f"{source}: test_fraction must lie between 0 and 1, not {test_fraction}")
    X, y = _checked(source, whole, "")
    rng = np.random.default_rng(seed)
    held_out = np.zeros(len(y), bool)
    for label in _trainable_classes(source, y):
        members = rng.permutation(np.flatnonzero(y == label))
        n_test = min(round(test_fraction * len(members)), len(members) - MIN_TRAIN_PER_CLASS)
        held_out[members[:n_test]] = True
    if not held_out.any():
        raise ValueError(
            f"{source}: {len(y)} samples leave none to test on at test_fraction {test_fraction}"
        )
    return _from_split(source, (X[~held_out], y[~held_out]), (X[held_out], y[held_out]))


def _from_split(source: str | Path, train: _Part, test: _Part) -> Dataset:
    X_train, y_train = _checked(source, train, "_train")
    X_test, y_test = _checked(source, test, "_test")
    _check_size(source, X_train.size + X_test.size)
    if X_train.shape[1:] != X_test.shape[1:]:
        raise ValueError(
            f"{source}: training samples have shape {X_train.shape[1:]}, "
            f"but test samples {X_test.shape[1:]}"
        )
    if (y_train.dtype.kind == "U") != (y_test.dtype.kind == "U"):
        raise ValueError(f"{source}: y_train and y_test must both be numbers or both be strings")
    classes = _trainable_classes(source, y_train)
    if len(unseen := np.setdiff1d(y_test, classes)):
        raise ValueError(f"{source}: test class '{_class_name(unseen[0])}' has no training samples")
    return Dataset(
        X_train=X_train.reshape(len(X_train), -1),
        y_train=np.searchsorted(classes, y_train).astype(np.int64),
        X_test=X_test.reshape(len(X_test), -1),
        y_test=np.searchsorted(classes, y_test).astype(np.int64),
        class_names=tuple(map(_class_name, classes)),
        image_shape=(X_train.shape[1], X_train.shape[2]) if X_train.ndim == 3 else None,
    )


def _checked(source: str | Path, part: _Part, suffix: str) -> _Part:
    X = _checked_samples(source, part[0], f"X{suffix}")
    y = _checked_labels(source, part[1], f"y{suffix}")
    if len(X) != len(y):
        raise ValueError(
            f"{source}: X{suffix} has {len(X):,} samples, but y{suffix} has {len(y):,} labels"
        )
    return X, y


def _checked_samples(source: str | Path, X: np.ndarray, key: str) -> np.ndarray:
    if X.ndim == 4 and X.shape[3] == 1:
        X = X[..., 0]
    if X.ndim not in (2, 3) or X.size == 0:
        raise ValueError(
            f"{source}: {key} must be a non-empty array of shape (n_samples, n_features) "
            f"or (n_samples, height, width), not {X.shape}"
        )
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{source}: {key} must hold real numbers, not {X.dtype}")
    _check_size(source, X.size)
    with np.errstate(over="ignore"):
        X = np.ascontiguousarray(X, dtype=np.float32)
    finite = np.isfinite(X).reshape(len(X), -1).all(axis=1)
    if not finite.all():
        raise ValueError(
            f"{source}: {key}[{finite.argmin()}] holds NaN, infinity or a value beyond float32"
        )
    return X


def _checked_labels(source: str | Path, y: np.ndarray, key: str) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim != 1:
        raise ValueError(f"{source}: {key} must hold one label per sample, not shape {y.shape}")
    if y.dtype.kind not in "biufSU":
        raise ValueError(f"{source}: {key} must hold real numbers or strings, not {y.dtype}")
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError(f"{source}: {key}[{np.isfinite(y).argmin()}] is NaN or infinite")
    return np.strings.decode(y, "utf-8", "backslashreplace") if y.dtype.kind == "S" else y


def _trainable_classes(source: str | Path, y: np.ndarray) -> np.ndarray:
    classes, counts = np.unique(y, return_counts=True)
    rarest = _class_name(classes[counts.argmin()])
    if len(classes) < 2:
        raise ValueError(f"{source}: only one class, '{rarest}'; at least two are needed")
    if counts.min() < MIN_TRAIN_PER_CLASS:
        raise ValueError(
            f"{source}: class '{rarest}' has only {counts.min()} sample to train on; "
            f"each class needs at least {MIN_TRAIN_PER_CLASS}"
        )
    return classes


def _class_name(label: np.generic) -> str:
    return str(label).removesuffix(".0") if isinstance(label, np.floating) else str(label)


def _check_size(source: str | Path, n_values: int) -> None:
    if (n_bytes := 4 * n_values) > MAX_DATASET_BYTES:
        raise ValueError(
            f"{source}: the samples take {n_bytes:,} bytes as float32; "
            f"the limit is {MAX_DATASET_BYTES:,}"
        )
