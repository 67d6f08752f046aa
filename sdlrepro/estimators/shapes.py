"""From the samples that users give to the inputs (n, height, width, channels) of `pooled`."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator
from pydantic.dataclasses import dataclass
from sklearn.utils import assert_all_finite

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.values import Count, must_be, one_or_more
from sdlrepro.data.layout import Kind, Layout, find_layout, stack
from sdlrepro.data.names import places_of

MAX_CHANNELS = 256
MAX_VALUES = 2**24  # in one sample


def _at_most_three(sides: list[int]) -> list[int]:
    if not 1 <= len(sides) <= 3:
        raise must_be("(length,), (height, width) or (height, width, channels)")
    return sides


@dataclass(frozen=True)
class Shaping:
    kind: Kind | None
    input_shape: Annotated[list[Count], AfterValidator(_at_most_three), one_or_more] | None


def channel_names(X: Any) -> list[str]:
    """If X is a list of DataFrames, the names of the first one's columns."""
    columns = list(getattr(X[0], "columns", ())) if isinstance(X, list | tuple) and X else []
    return columns if all(isinstance(name, str) for name in columns) else []


def by_name(X: Any, names: Sequence[str]) -> Any:
    """X, with the columns of any DataFrames that it lists in the order of these names."""
    if len(names) < 2 or not isinstance(X, list | tuple):
        return X
    samples = list(X)
    for index, x in enumerate(X):
        if len(channel_names([x])) == len(names):  # any other number is refused by its shape
            try:
                samples[index] = x.iloc[:, places_of(names, x.columns)]
            except ValueError as error:
                raise ValueError(f"X[{index}] has other channels: {error}") from None
    return samples


def as_rows(
    X: Any, kind: Kind | None, n_channels: int | None
) -> tuple[Any, tuple[int, ...] | None]:
    """X as flat rows, and a sample's sides if it has more than one. A table is left as it is."""
    if getattr(X, "ndim", 0) != 2 or np.ma.isMaskedArray(X):
        X = stack(X, kind, n_channels)
    if X.ndim <= 2:
        return X, None
    return X.reshape(len(X), math.prod(X.shape[1:])), X.shape[1:]


def checked_layout(sides: tuple[int, ...], kind: Kind | None) -> Layout:
    layout = find_layout(sides, kind)
    if layout.shape[2] > MAX_CHANNELS:
        raise ValueError(
            f"Samples of shape {sides} have {layout.shape[2]} channels; the limit is "
            f"{MAX_CHANNELS}. Channels go on the last axis."
        )
    if (n_values := math.prod(sides)) > MAX_VALUES:
        raise ValueError(f"A sample has {n_values:,} values; the limit is {MAX_VALUES:,}.")
    return layout


def series_layout(sides: tuple[int, ...], fitted: Layout) -> Layout:
    """Of a series of any length, whose channels must be those of training, on either axis."""
    first, second, third, *more = (*sides, 1, 1)
    n_channels, found = fitted.shape[2], []
    if len(sides) == 3 and min(first, second) == 1 and third == n_channels:
        found.append(Layout("series", (1, first * second, third)))
    if third == 1 and second == n_channels:
        found.append(Layout("series", (1, first, second)))
    if third == 1 and first == n_channels:
        found.insert(0 if fitted.channels_first else 2, Layout("series", (1, second, first), True))
    if not found or math.prod(more) > 1:
        raise ValueError(f"X has samples of shape {sides}, but the model was fitted on {fitted}.")
    return found[0]


def check_gaps(given: Any, inputs: np.ndarray, kind: Kind) -> None:
    """A series may have gaps, if it has something else too. An image may not."""
    if inputs.dtype.kind != "f" or not np.isnan(inputs.min()):
        return
    if kind == "image":
        refuse_masked(X=given)
        assert_all_finite(inputs, input_name="X")
    if (is_empty := np.isnan(inputs).all(axis=(1, 2, 3))).any():
        raise ValueError(f"X[{is_empty.argmax()}] has no values: it is empty, NaN or masked.")
