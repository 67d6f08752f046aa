"""What a model expects of its samples. It is saved with the model."""

import math
from dataclasses import field, replace
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import Count, Options, Positive
from sdlrepro.data.collection import Collection, Kind, Rate
from sdlrepro.data.options import Keys
from sdlrepro.data.scale import Scale
from sdlrepro.data.units import Units

_MOST_DEVIATIONS = 30  # beyond this, a standardised value is compressed


@dataclass(frozen=True)
class Schema:
    kind: Kind | None  # None for rows of features
    # (n_features,), (length, channels) of the longest series, or (height, width, channels).
    shape: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3)]
    classes: list[bool | int | float | str] = field(default_factory=list)  # the workflow's labels
    channels: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    rate: Rate | None = None
    channels_first: bool = False  # whether arrays were (n, channels, length)
    lengths_vary: bool = False
    resizes: bool = False  # whether images of other sizes are brought to `shape`
    is_sound: bool = False  # whether full scale is ±1
    is_low_passed: bool = False  # as audio of mixed rates is, so that none shows
    scale: Scale | None = None  # before standardising
    channel_scales: tuple[Scale, ...] = ()  # of the workflow's series, if they have several
    dtype: str | None = None  # what samples are converted to
    # If the samples are standardised, these have a value for each feature, or for each channel.
    centres: tuple[FiniteFloat, ...] = ()
    spreads: tuple[Positive, ...] = ()
    keys: Options = field(default_factory=dict)  # the `Keys` that were given in training
    variables: tuple[str, ...] = ()  # what an .npz or a .mat called the samples, if not X

    def __post_init__(self) -> None:
        Keys(**self.keys)
        if (
            len(self.shape) != {None: 1, "series": 2, "image": 3}[self.kind]
            or len(self.columns) not in (0, self.n_features)
            or len(self.channels) not in (0, self.n_channels)
            or len(self.channel_scales) not in (0, self.n_channels)
            or len(self.centres) not in (0, self.shape[-1])
            or len(self.centres) != len(self.spreads)
            or self.dtype not in (None, "float32", "float64")
        ):
            raise ValueError(f"kind, columns, channels, centres and spreads must fit {self.shape}")

    @property
    def n_features(self) -> int:
        return math.prod(self.shape)

    @property
    def n_channels(self) -> int:
        return self.shape[-1] if self.kind else 1

    @property
    def hertz(self) -> float | None:
        """The rate, if its unit is known."""
        return self.rate.value if self.rate and self.rate.is_hertz else None

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Sides that can mean nothing else: without a lone channel, and (1, length, channels)."""
        if self.kind and self.n_channels == 1:
            return self.shape[:-1]
        return (1, *self.shape) if self.kind == "series" else self.shape

    def to_json(self) -> str:
        return TypeAdapter(Schema).dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Schema":
        return TypeAdapter(Schema).validate_json(text)

    def takes_as_one(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape can only be one sample, and no batch of them."""
        if len(shape) == 1 or shape[-1] == self.n_features or not self.kind:
            return len(shape) == 1
        if self.kind == "series":
            return len(shape) == 2 and self.n_channels in shape
        is_alike = shape[-1] == self.input_shape[-1] or (self.resizes and len(shape) == 2)
        return len(shape) == len(self.input_shape) and is_alike

    def describe(self, samples: Collection) -> Collection:
        """Samples that have been conformed, with what is known of them."""
        known = {name: getattr(self, name) for name in ("kind", "channels", "columns", "rate")}
        return replace(samples, **known)

    def check_scales(self, samples: Collection) -> None:
        """Refuse a sample that is on another scale, as a whole or in one channel."""
        if self.scale:
            self.scale.check(samples.samples, samples.name_of)
        if not self.channel_scales:
            return
        X = samples.padded()
        for place, scale in enumerate(self.channel_scales):
            if scale.low < scale.high:  # a switch may never have moved in training
                channel = self.channels[place] if self.channels else place
                scale.check(X[..., place], samples.name_of, f", in channel {channel!r},")

    def standardised(self, samples: Collection) -> Collection:
        if not self.centres or not len(samples):
            return samples
        limits = np.array([-_MOST_DEVIATIONS, _MOST_DEVIATIONS])
        units = Units(np.array(self.centres), np.array(self.spreads), *limits)
        return samples.with_values(units.standardise(samples.values, self.dtype or float))

    def __str__(self) -> str:
        channels = f" in {self.n_channels} channels" * (self.n_channels > 1)
        if self.kind == "image":
            return "images of {}×{} pixels".format(*self.shape) + channels
        if self.kind is None:
            return f"rows of {self.n_features:,} values"
        return (
            f"series of {'up to ' * self.lengths_vary}{self.shape[0]:,} steps{channels}"
            + (f" ({', '.join(self.channels)})" if self.channels else "")
            + (f" at a rate of {self.rate.value:.5g}" if self.rate else "")
        )
