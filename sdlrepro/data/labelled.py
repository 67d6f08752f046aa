"""Checking samples and their labels, and making a `Dataset` of them. Every reader ends here."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sdlrepro._base.files import MAX_NPZ_BYTES
from sdlrepro.data.dataset import Dataset, class_name
from sdlrepro.data.reading import Reading
from sdlrepro.data.splits import hold_out

# Lower than the limit on reading, so that whatever can be prepared can be loaded again.
MAX_DATASET_BYTES = MAX_NPZ_BYTES * 3 // 4
MIN_TRAIN_PER_CLASS = 2
_FEWEST_TO_CENTRE = 16

_Part = tuple[np.ndarray, np.ndarray]  # samples and their labels


def from_whole(
    source: str | Path,
    whole: _Part,
    test_fraction: float,
    seed: int,
    inputs: Sequence[str] | None = None,
) -> Dataset:
    """Hold out `test_fraction` of each class, or less if too few would be left to train on.

    `inputs` names the file or row of each sample.
    """
    if not 0 < test_fraction < 1:
        raise ValueError(f"{source}: test_fraction must lie between 0 and 1, not {test_fraction}")
    X, y = _checked(source, whole, "")
    _trainable_classes(source, y)

    def count(n: int) -> int:
        return min(round(test_fraction * n), n - MIN_TRAIN_PER_CLASS)

    held_out = hold_out(y, count, np.random.default_rng(seed))
    if not held_out.any():
        raise ValueError(
            f"{source}: {len(y)} samples leave none to test on at test_fraction {test_fraction}"
        )
    names = [inputs[row] if inputs else f"X[{row}]" for row in np.flatnonzero(held_out).tolist()]
    return from_split(source, (X[~held_out], y[~held_out]), (X[held_out], y[held_out]), names)


def from_split(
    source: str | Path, train: _Part, test: _Part, test_inputs: Sequence[str] | None = None
) -> Dataset:
    X_train, y_train = _checked(source, train, "_train")
    X_test, y_test = _checked(source, test, "_test")
    check_size(source, X_train.size + X_test.size)
    if X_train.shape[1:] != X_test.shape[1:]:
        raise ValueError(
            f"{source}: training samples have shape {X_train.shape[1:]}, "
            f"but test samples {X_test.shape[1:]}"
        )
    if (y_train.dtype.kind == "U") != (y_test.dtype.kind == "U"):
        raise ValueError(f"{source}: y_train and y_test must both be numbers or both be strings")
    classes = _trainable_classes(source, y_train)
    if len(unseen := np.setdiff1d(y_test, classes)):
        raise ValueError(f"{source}: test class '{class_name(unseen[0])}' has no training samples")
    return Dataset(
        X_train=X_train.reshape(len(X_train), -1),
        y_train=np.searchsorted(classes, y_train).astype(np.int64),
        X_test=X_test.reshape(len(X_test), -1),
        y_test=np.searchsorted(classes, y_test).astype(np.int64),
        test_inputs=np.array(test_inputs or [f"X_test[{row}]" for row in range(len(y_test))]),
        reading=Reading(X_train.shape[1:], classes.tolist(), _white(X_train)),
    )


def census(data: Dataset) -> str:
    counts = np.bincount(np.r_[data.y_train, data.y_test])
    by_class = ", ".join(f"{name}: {n:,}" for name, n in zip(data.class_names, counts, strict=True))
    return (
        f"{len(data.y_train):,} training and {len(data.y_test):,} test samples of shape "
        f"{data.sample_shape}, in {len(counts)} classes ({by_class})"
    )


def check_centring(source: str | Path, data: Dataset) -> None:
    """Refuse to centre, by default, samples that are not images and have few features."""
    if not data.image_shape and (n_features := data.X_train.shape[1]) < _FEWEST_TO_CENTRE:
        raise ValueError(
            f"{source} has only {n_features} features, and centring each sample would lose much "
            "of them. Give the source `preprocess: normalize` or `null`, and "
            "`standardize: true` if its features have different units."
        )


def _checked(source: str | Path, part: _Part, suffix: str) -> _Part:
    X = checked_samples(source, part[0], f"X{suffix}")
    y = _checked_labels(source, part[1], f"y{suffix}")
    if len(X) != len(y):
        raise ValueError(
            f"{source}: X{suffix} has {len(X):,} samples, but y{suffix} has {len(y):,} labels"
        )
    return X, y


def checked_samples(source: str | Path, X: np.ndarray, key: str) -> np.ndarray:
    if X.ndim == 4 and X.shape[3] == 1:
        X = X[..., 0]
    if X.ndim not in (2, 3, 4) or X.size == 0:
        raise ValueError(
            f"{source}: {key} must be a non-empty array of shape (n_samples, n_features), "
            f"(n_samples, height, width) or (n_samples, height, width, channels), not {X.shape}"
        )
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{source}: {key} must hold real numbers, not {X.dtype}")
    check_size(source, X.size)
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
    rarest = class_name(classes[counts.argmin()])
    if len(classes) < 2:
        raise ValueError(f"{source}: only one class, '{rarest}'; at least two are needed")
    if counts.min() < MIN_TRAIN_PER_CLASS:
        raise ValueError(
            f"{source}: class '{rarest}' has only {counts.min()} sample to train on; "
            f"each class needs at least {MIN_TRAIN_PER_CLASS}"
        )
    return classes


def _white(X: np.ndarray) -> float | None:
    """The least of the usual scales of pixels that holds these values."""
    return next(
        (white for white in (1, 255, 65535) if X.min() >= 0 and X.max() <= 1.01 * white), None
    )


def check_size(source: str | Path, n_values: int) -> None:
    if (n_bytes := 4 * n_values) > MAX_DATASET_BYTES:
        raise ValueError(
            f"{source}: the samples take {n_bytes:,} bytes as float32; "
            f"the limit is {MAX_DATASET_BYTES:,}"
        )
