"""Checking samples and their labels, and making a `Dataset` of them. Every reader ends here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from sdlrepro._base.files import MAX_NPZ_BYTES
from sdlrepro.data.dataset import Dataset, class_name
from sdlrepro.data.layout import series_lengths
from sdlrepro.data.reading import Reading
from sdlrepro.data.scale import Scale, extremes
from sdlrepro.data.splits import hold_out

# Lower than the limit on reading, so that whatever can be prepared can be loaded again.
MAX_DATASET_BYTES = MAX_NPZ_BYTES * 3 // 4
MIN_TRAIN_PER_CLASS = 2
_FEWEST_TO_CENTRE = 16

_Arrays = tuple[np.ndarray, np.ndarray]  # samples and their labels


class Labelled(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    names: np.ndarray  # each sample's file or row

    def take(self, rows: np.ndarray) -> "Labelled":
        return Labelled(*(array[rows] for array in self))


def from_whole(source: str | Path, whole: _Arrays, test_fraction: float, seed: int) -> Dataset:
    """A built-in set of float32 samples, with `test_fraction` of each class held out."""
    samples = _checked(source, whole, "X")
    held = held_out(source, samples.y, test_fraction, seed)
    return _as_published(source, samples.take(~held), samples.take(held))


def from_split(source: str | Path, train: _Arrays, test: _Arrays) -> Dataset:
    """A built-in set of float32 samples, with its published split."""
    parts = _checked(source, train, "X_train"), _checked(source, test, "X_test")
    if len(shapes := dict.fromkeys(part.X.shape[1:] for part in parts)) > 1:
        raise ValueError(f"{source}: training and test samples have the shapes {[*shapes]}")
    return replace(_as_published(source, *parts), is_given_split=True)


def held_out(
    source: str | Path,
    y: np.ndarray,
    test_fraction: float,
    seed: int,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of `test_fraction` of each class, or less if too few would be left to train on."""
    if not 0 < test_fraction < 1:
        raise ValueError(f"{source}: test_fraction must lie between 0 and 1, not {test_fraction}")
    _trainable_classes(source, y, MIN_TRAIN_PER_CLASS)

    def count(n: int) -> int:
        return min(round(test_fraction * n), n - MIN_TRAIN_PER_CLASS)

    if not (held := hold_out(y, count, np.random.default_rng(seed), groups)).any():
        n_distinct = len(y if groups is None else np.unique(groups))
        raise ValueError(
            f"{source}: {n_distinct} distinct samples or groups leave none to test on "
            f"at test_fraction {test_fraction}"
        )
    return held


def assembled(source: str | Path, train: Labelled, test: Labelled, reading: Reading) -> Dataset:
    """The classes are numbered, and put into the `reading`."""
    check_size(source, train.X.size + test.X.size, train.X.dtype)
    if (train.y.dtype.kind == "U") != (test.y.dtype.kind == "U"):
        raise ValueError(f"{source}: y_train and y_test must both be numbers or both be strings")
    # Some sets of the UCR archive have one training sample of a class.
    classes = _trainable_classes(source, train.y, 1)
    if len(unseen := np.setdiff1d(test.y, classes)):
        raise ValueError(f"{source}: test class '{class_name(unseen[0])}' has no training samples")
    return Dataset(
        X_train=np.ascontiguousarray(train.X.reshape(len(train.X), -1)),
        y_train=np.searchsorted(classes, train.y).astype(np.int64),
        X_test=np.ascontiguousarray(test.X.reshape(len(test.X), -1)),
        y_test=np.searchsorted(classes, test.y).astype(np.int64),
        inputs=np.r_[train.names, test.names],
        reading=replace(reading, classes=classes.tolist()),
    )


def census(data: Dataset) -> str:
    """What was read, and how."""
    counts = np.bincount(np.r_[data.y_train, data.y_test])
    by_class = ", ".join(f"{name}: {n:,}" for name, n in zip(data.class_names, counts, strict=True))
    copies = f". Left out {data.n_copies:,} test samples that are copies of training samples"
    groups = "" if data.groups is None else f" and {len(np.unique(data.groups)):,} groups"
    unlabelled = "" if data.unlabelled is None else f", {len(data.unlabelled):,} unlabelled"
    return (
        f"{len(data.y_train):,} training{unlabelled} and {len(data.y_test):,} test samples, "
        f"read as {_form(data)}, in {len(counts)} classes ({by_class}){groups}"
        f"{copies * (data.n_copies > 0)}"
    )


def _form(data: Dataset) -> str:
    reading, n_channels = data.reading, data.reading.n_channels
    channels = f" in {n_channels} channels" * (n_channels > 1)
    if reading.is_image:
        return "images of {}×{} pixels".format(*reading.shape) + channels
    if not reading.is_series:
        return f"rows of {reading.n_features:,} values"
    parts = [X.reshape(len(X), 1, -1, n_channels) for X in (data.X_train, data.X_test)]
    lengths = np.concatenate(list(map(series_lengths, parts)))
    n_gaps = n_channels * lengths.sum() - sum(np.count_nonzero(~np.isnan(X)) for X in parts)
    return (
        f"series of {f'{lengths.min():,} to ' * bool(np.ptp(lengths))}{lengths.max():,} steps"
        + channels
        + (f" ({', '.join(reading.channels)})" if reading.channels else "")
        + (f" at a rate of {reading.rate:g}" if reading.rate else "")
        + (f" with {n_gaps:,} values missing" if n_gaps else "")
    )


def check_centring(source: str | Path, data: Dataset) -> None:
    """Refuse to centre, by default, samples that may be tables' rows and have few features."""
    if not data.reading.kind and (n_features := data.X_train.shape[1]) < _FEWEST_TO_CENTRE:
        raise ValueError(
            f"{source} has only {n_features} features, and centring each sample would lose much "
            "of them. Give the source `preprocess: normalize` or `null`, and "
            "`standardize: true` if its features have different units."
        )


def check_array(source: str | Path, X: np.ndarray, key: str) -> None:
    if X.ndim not in (2, 3, 4) or X.size == 0:
        raise ValueError(
            f"{source}: {key} must be a non-empty array of shape (n_samples, n_features), "
            "(n_samples, length, channels), (n_samples, height, width) or "
            f"(n_samples, height, width, channels), not {X.shape}"
        )
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{source}: {key} must hold real numbers, not {X.dtype}")
    check_size(source, X.size)


def check_values(source: str | Path, X: np.ndarray, names: Sequence[str], is_series: bool) -> None:
    """Only series may hold NaN."""

    def refuse(is_bad: np.ndarray, fault: str) -> None:
        if is_bad.any():
            name = names[int(is_bad.argmax())]
            raise ValueError(
                f"{'' if name.startswith(str(source)) else f'{source}: '}{name} {fault}"
            )

    if not is_series:
        has_nan = np.isnan(X).reshape(len(X), -1).any(axis=1)
        refuse(has_nan, "holds NaN. Only series may have gaps: give such a source `kind: series`.")
    sizes = np.abs(extremes(X)).max(axis=1)
    refuse(np.isnan(sizes), "has no values.")
    refuse(sizes > np.finfo(np.float32).max, "holds infinity or a value beyond float32.")


def checked_labels(
    source: str | Path, y: np.ndarray, n_samples: int, key: str, name: str = "y"
) -> np.ndarray:
    """`key` names the samples, such as X_train."""
    y = _checked_labels(source, y, name := key.replace("X", name, 1))
    if len(y) != n_samples:
        raise ValueError(
            f"{source}: {key} has {n_samples:,} samples, but {name} has {len(y):,} labels"
        )
    return y


def _checked(source: str | Path, part: _Arrays, key: str) -> Labelled:
    X, y = part
    check_array(source, X, key)
    names = [f"{key}[{row}]" for row in range(len(X))]
    check_values(source, X, names, is_series=False)
    X = (X[..., 0] if X.shape[3:] == (1,) else X).astype(np.float32, copy=False)
    return Labelled(X, checked_labels(source, y, len(X), key), np.array(names))


def _as_published(source: str | Path, train: Labelled, test: Labelled) -> Dataset:
    scale, shape = Scale.of(train.X, train.y), train.X.shape[1:]
    reading = Reading(shape, [], scale.white, scale=scale, kind="image" if shape[1:] else None)
    return assembled(source, train, test, reading)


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


def _trainable_classes(source: str | Path, y: np.ndarray, least: int) -> np.ndarray:
    classes, counts = np.unique(y, return_counts=True)
    rarest = class_name(classes[counts.argmin()])
    if len(classes) < 2:
        raise ValueError(f"{source}: only one class, '{rarest}'; at least two are needed")
    if counts.min() < least:
        raise ValueError(
            f"{source}: class '{rarest}' has only {counts.min()} sample to train on; "
            f"each class needs at least {least}"
        )
    return classes


def check_size(source: str | Path, n_values: int, dtype: DTypeLike = np.float32) -> None:
    if (n_bytes := np.dtype(dtype).itemsize * n_values) > MAX_DATASET_BYTES:
        raise ValueError(
            f"{source}: the samples take {n_bytes:,} bytes as {np.dtype(dtype)}; "
            f"the limit is {MAX_DATASET_BYTES:,}"
        )
