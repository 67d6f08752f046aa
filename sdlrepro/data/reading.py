"""How a source's files became samples. A model keeps this, to read new files in the same way."""

import math
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, FiniteFloat
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import Count, Positive
from sdlrepro.data.layout import Kind
from sdlrepro.data.scale import Scale, counting, extremes

_MOST_DEVIATIONS = 30  # so that one fill value does not drown a sample's other features


@dataclass(frozen=True)
class Reading:
    """A field that an older model file lacks has the default under which it predicts as it did."""

    # (n_features,), (height, width) or (height, width, channels). Series are (length,) or
    # (1, length, channels), with the length of the longest.
    shape: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3)]
    classes: list[bool | int | float | str]  # the user's labels, in the order of their numbers
    white: Positive | None = None  # in the samples' unit; None if they are not pixel values
    resizes: bool = False  # whether images of other sizes are brought to `shape`
    columns: tuple[str, ...] = ()  # the features' names in a table
    # If the samples are standardised, these have a value for each feature, or for each channel.
    centres: tuple[FiniteFloat, ...] = ()
    spreads: tuple[Positive, ...] = ()
    scale: Scale | None = None  # before standardising
    channel_scales: tuple[Scale, ...] = ()  # of series in several channels, whose units may differ
    precise: bool = False  # whether the samples need float64
    kind: Kind | None = None  # None for flat rows, which may be features or series
    channels: tuple[str, ...] = ()  # their names in recordings
    channels_first: bool = False  # whether arrays were (n, channels, length)
    rate: Positive | None = None  # steps in a second, or in the unit of a column of times
    one_per_file: bool = False
    by_column: bool = False  # whether the file had a column for each sample
    skipped: tuple[int, ...] = ()  # where a table without a header had no features, from 0
    variables: tuple[str, ...] = ()  # what an .npz or a .mat called the samples, if not X

    def __post_init__(self) -> None:
        if (
            len(self.columns) not in (0, self.n_features)
            or len(self.channels) not in (0, self.n_channels)
            or len(self.channel_scales) not in (0, self.n_channels)
            or len(self.centres) not in (0, self.n_channels if self.is_series else self.n_features)
            or len(self.centres) != len(self.spreads)
        ):
            raise ValueError(f"columns, channels, centres and spreads must fit {self.shape}")

    @property
    def n_features(self) -> int:
        return math.prod(self.shape)

    @property
    def n_channels(self) -> int:
        return math.prod(self.shape[2:])

    @property
    def is_series(self) -> bool:
        """Whether samples may have any length, and NaN."""
        return self.kind == "series"

    @property
    def is_image(self) -> bool:
        return len(self.shape) > 1 and not self.is_series

    @property
    def dtype(self) -> type:
        return np.float64 if self.precise else np.float32

    def for_recordings(self) -> Self:
        """How to read a recording that is to be cut into samples. Flat rows count as series."""
        if self.is_image:
            raise ValueError("Only a model of series can scan a recording; this is one of images.")
        return replace(self, kind="series", columns=(), centres=(), spreads=())

    def in_unit(self, X: np.ndarray) -> np.ndarray:
        """Samples (n, …) in the unit of training. Integers are counts, as files store them."""
        if X.dtype.kind not in "biu" or not self.scale:
            return X
        if not (self.is_image and (depth := counting(X)[1])):
            return X if self.scale.step in (0, 1) else X * self.scale.step
        values = self.scale.of_pixel_count(np.full(len(X), depth), extremes(X)[:, 1])
        return X if (values == 1).all() else (X.T * values).T

    def extremes(self, rows: np.ndarray) -> np.ndarray:
        """The ends (n_samples, n_scales, 2) of each row, and then of its channels with a scale."""
        n = len(self.channel_scales)
        return np.stack([extremes(rows), *(extremes(rows[:, c::n]) for c in range(n))], axis=1)

    def check_scales(self, source: object, ends: np.ndarray, names: list[str], size: int) -> None:
        """`Scale.check` on `extremes`. One channel on another scale is refused too."""
        if self.scale:
            self.scale.check(source, ends[:, 0], names, size)
        for place, scale in enumerate(self.channel_scales):
            if scale.low < scale.high:  # a switch may never have moved in training
                where = f"{source}, channel {self.channels[place] if self.channels else place}"
                scale.check(where, ends[:, 1 + place], (), size // self.n_channels)

    def standardised(self, rows: np.ndarray) -> np.ndarray:
        """Rows (n_samples, n_values) as a prepared data set holds them."""
        rows = rows.astype(self.dtype, copy=False)
        if not self.centres:
            return rows
        values = (rows.reshape(-1, len(self.centres)) - np.array(self.centres)) / self.spreads
        if self.scale:
            values = values.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return values.reshape(rows.shape).astype(self.dtype)
