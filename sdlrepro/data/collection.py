"""The one container of samples. Files, arrays and DataFrames all become a `Collection`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from sdlrepro._base.files import MAX_NPZ_BYTES
from sdlrepro._base.values import NotNegative, Positive

Kind = Literal["series", "image"]

# Lower than the limit on reading, so that whatever can be prepared can be loaded again.
MAX_BYTES = MAX_NPZ_BYTES * 3 // 4
PER_SAMPLE = ("ids", "targets", "groups", "recordings")


class Rate(NamedTuple):
    """Steps in a second, or in the unknown unit of a column of times."""

    value: Positive
    tolerance: NotNegative = 0  # relative; a rate that was measured on time stamps has some
    is_hertz: bool = True

    def agrees_with(self, other: "Rate") -> bool:
        log_ratio = math.log(self.value / other.value)
        if not (self.is_hertz and other.is_hertz):  # the unit may be s, ms, µs or ns
            log_ratio = math.remainder(log_ratio, math.log(1000))
        return abs(log_ratio) <= 1e-3 + self.tolerance + other.tolerance


class Counts(NamedTuple):
    """The whole numbers that an image file stores."""

    depth: float  # the count that stands for white
    peak: float  # the greatest count, before any resizing


@dataclass(frozen=True, eq=False)
class Collection:
    """Samples, and all that is known of them.

    After `conform`, a series is (length, channels), an image (height, width, channels), and a row
    of features (n_features,). NaN is a missing value. Before it, an array may have any axes.
    """

    samples: np.ndarray  # (n, …), or (n,) arrays if they differ in shape or type
    ids: np.ndarray  # (n,) each sample's file or row
    source: str = "X"
    kind: Kind | None = None  # None for rows of features, and for arrays that do not say
    channels: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # a table's names for the features or steps, such as wavelengths
    rate: Rate | None = None
    targets: np.ndarray | None = None  # (n,)
    groups: np.ndarray | None = None  # (n,) no split may part the samples of a group
    recordings: np.ndarray | None = None  # (n,) if the samples are windows: what each was cut from
    padded_length: int = 0  # of the array that held the series
    # What the reader noticed, for `conform` and `find_schema`.
    are_rows: bool = False  # of one table, so that their length is its width and not their own
    others: Sequence[str] = ()  # the table's columns of targets and groups
    is_sound: bool = False  # from an audio file, whose reader has picked the channels
    is_low_passed: bool = False
    counts: Counts | None = None
    # For each column that nobody has called a channel: whether it only rises or only falls.
    # None if it is constant.
    trends: Mapping[str, bool | None] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        arrays = {name: getattr(self, name) for name in ("samples", *PER_SAMPLE)}
        return replace(self, **{name: x[rows] for name, x in arrays.items() if x is not None})

    @property
    def is_ragged(self) -> bool:
        return self.samples.dtype == object

    @property
    def lengths(self) -> np.ndarray:
        if self.is_ragged:
            return np.array([len(sample) for sample in self.samples], dtype=int)
        return np.full(len(self), self.samples.shape[1])

    @property
    def values(self) -> np.ndarray:
        """(all steps or pixels, channels), or (n, n_features) for rows."""
        if self.is_ragged:
            return np.concatenate(self.samples.tolist())
        return self.samples.reshape(-1, self.samples.shape[-1])

    def with_values(self, values: np.ndarray) -> Self:
        """The way back from `values`."""
        if self.is_ragged:
            return replace(self, samples=stacked(np.split(values, self.lengths.cumsum()[:-1])))
        return replace(self, samples=values.reshape(self.samples.shape))

    def pieces(self) -> Iterator[Self]:
        """Collections whose samples form one array."""
        if not self.is_ragged:
            yield self
        for row, sample in enumerate(self.samples) if self.is_ragged else ():
            yield replace(self[row : row + 1], samples=sample[None])

    def name_of(self, row: int | np.integer) -> str:
        """A sample, as a message calls it."""
        name = str(self.ids[row])
        return (
            name if self.source.endswith(name) or self.source in name else f"{self.source}: {name}"
        )

    def padded(self, length: int = 0) -> np.ndarray:
        """One array, with NaN after the end of each shorter series."""
        if self.kind != "series" or not len(self):
            return self.samples
        length = max(length, self.padded_length, self.lengths.max())
        if not self.is_ragged and length == self.samples.shape[1]:
            return self.samples
        dtype = np.result_type(np.float32, *{sample.dtype for sample in self.samples})
        padded = np.full((len(self), length, self.samples[0].shape[1]), np.nan, dtype)
        for row, sample in zip(padded, self.samples, strict=True):
            row[: len(sample)] = sample
        return padded

    def as_rows(self, shape: tuple[int, ...]) -> np.ndarray:
        """Flat rows (n, n_values) without NaN, for a classifier that takes nothing else.

        Each series is stretched to `shape`, and straight lines bridge its gaps.
        """
        X = self.samples
        if X.shape[1:] == shape and not (X.size and np.isnan(X.min())):
            return X.reshape(len(X), math.prod(shape))
        if self.kind != "series":
            raise ValueError(
                f"{self.name_of(np.isnan(X).reshape(len(X), -1).any(axis=1).argmax())} has missing "
                "values, and this classifier can bridge them only in series."
            )
        rows = np.zeros((len(X), *shape), np.result_type(np.float32, *{x.dtype for x in X}))
        for row, sample in zip(rows, X, strict=True):
            places = np.linspace(0, len(sample) - 1, len(row))
            for channel, values in enumerate(sample.T):
                if len(known := np.flatnonzero(~np.isnan(values))):
                    row[:, channel] = np.interp(places, known, values[known])
        return rows.reshape(len(X), math.prod(shape))


def numbered(samples: np.ndarray, key: str = "X", source: object = "X") -> Collection:
    """The samples of an array that is called `key`."""
    ids = np.array([f"{key}[{row}]" for row in range(len(samples))], dtype=str)
    return Collection(samples, ids, str(source), are_rows=samples.ndim == 2)


def stacked(samples: Sequence[np.ndarray]) -> np.ndarray:
    """`Collection.samples`. Arrays are stacked only if that changes none of them."""
    if len({(x.shape, x.dtype) for x in samples}) == 1 and not any(map(np.ma.is_masked, samples)):
        return np.array(samples) if len(samples) > 1 else samples[0][None]
    return np.fromiter(samples, object, len(samples))


def joined(parts: Sequence[Collection]) -> Collection:
    """Conformed collections, one after another."""
    if len(parts) == 1:
        return parts[0]

    def whole(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return None if any(array is None for array in arrays) else np.concatenate(arrays)

    are_alike = len({part.samples.shape[1:] for part in parts}) == 1
    return replace(
        parts[0],
        samples=whole("samples") if are_alike else stacked([x for p in parts for x in p.samples]),
        **{name: whole(name) for name in PER_SAMPLE},
        padded_length=max(part.padded_length for part in parts),
    )


def series_lengths(padded: np.ndarray) -> np.ndarray:
    """The steps (n,) of series (n, length, channels) before their trailing NaN."""
    known = ~np.isnan(padded).all(axis=2)
    return np.where(known.any(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1), 0)


def check_size(source: object, n_values: int, dtype: DTypeLike = np.float32) -> None:
    if (n_bytes := np.dtype(dtype).itemsize * n_values) > MAX_BYTES:
        raise ValueError(
            f"{source}: the samples take {n_bytes:,} bytes as {np.dtype(dtype)}; "
            f"the limit is {MAX_BYTES:,}"
        )
