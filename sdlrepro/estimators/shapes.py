"""Telling series from images, and putting both in one form."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator
from pydantic.dataclasses import dataclass

from sdlrepro.pooled.scales import Shape
from sdlrepro.values import Count, must_be, one_or_more

MAX_CHANNELS = 256
MAX_VALUES = 2**24  # in one sample


def _at_most_three(sides: list[int]) -> list[int]:
    if not 1 <= len(sides) <= 3:
        raise must_be("(length,), (height, width) or (height, width, channels)")
    return sides


@dataclass(frozen=True)
class Shaping:
    input_shape: Annotated[list[Count], AfterValidator(_at_most_three), one_or_more] | None


def as_shape(sides: tuple[int, ...]) -> Shape:
    """From (length,), (height, width) or (height, width, channels)."""
    if not 1 <= len(sides) <= 3:
        raise ValueError(
            "A sample must be (length,), (height, width) or (height, width, channels), "
            f"not {sides}."
        )
    shape = Shape(*((1, *sides, 1) if len(sides) == 1 else (*sides, 1)[:3]))
    if shape.n_channels > MAX_CHANNELS:
        raise ValueError(
            f"Samples of shape {sides} have {shape.n_channels} channels; the limit is "
            f"{MAX_CHANNELS}. Channels go on the last axis."
        )
    if shape.n_values > MAX_VALUES:
        raise ValueError(f"A sample has {shape.n_values:,} values; the limit is {MAX_VALUES:,}.")
    return shape


def flattened(X: Any) -> tuple[Any, tuple[int, ...] | None]:
    """X as rows, and a sample's shape if X had more axes. A table is left as it is."""
    if not hasattr(X, "ndim"):
        if isinstance(X, list | tuple) and len(shapes := {np.shape(sample) for sample in X}) > 1:
            first, second, *_ = sorted(shapes)
            raise ValueError(
                f"The samples must share one shape, but there are {first} and {second}. "
                "Resize or pad them."
            )
        X = np.asarray(X)
    if X.ndim <= 2:
        return X, None
    return np.asarray(X).reshape(len(X), math.prod(X.shape[1:])), tuple(X.shape[1:])


def check_sides(found: tuple[int, ...], expected: tuple[int, ...], source: str) -> None:
    """Flat rows of the right length pass, and axes of length 1 do not count."""
    is_flat = found == (math.prod(expected),)
    if not is_flat and [n for n in found if n > 1] != [n for n in expected if n > 1]:
        raise ValueError(f"X has samples of shape {found}, but {source} {expected}.")
