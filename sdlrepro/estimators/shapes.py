"""Telling series from images, and putting both in one form."""

from typing import Annotated

from pydantic import AfterValidator
from pydantic.dataclasses import dataclass

from sdlrepro._base.values import Count, must_be, one_or_more
from sdlrepro.pooled.scales import Shape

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
