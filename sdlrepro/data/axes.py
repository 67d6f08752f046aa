"""Where the steps of a series lie on the data's own axis, such as time or wavelength."""

import re
from typing import NamedTuple

import numpy as np

from sdlrepro.data.names import are_positions
from sdlrepro.data.schema import Schema

_PLACE = re.compile(r"\s*([-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)[\s_]*(.*)")  # such as 850.5 nm


class Axis(NamedTuple):
    starts: np.ndarray  # (length,) where each step begins,
    stops: np.ndarray  # and where it ends. A table's column has one place, which is both.
    unit: str  # empty if it is not known


def find_axis(schema: Schema, length: int) -> Axis | None:
    """From a header of numbers that rise or fall, or else from the rate."""
    found = [place for name in schema.columns if (place := _PLACE.fullmatch(name))]
    units = {place[2] for place in found}
    if (
        len(found) == schema.shape[0] >= length
        and len(units) == 1
        and not are_positions(schema.columns)
    ):
        places = np.array([float(place[1].replace(",", ".")) for place in found])
        if (np.diff(places) > 0).all() or (np.diff(places) < 0).all():
            return Axis(places[:length], places[:length], units.pop())
    if schema.rate:
        ends = np.arange(length + 1) / schema.rate.value
        return Axis(ends[:-1], ends[1:], "s" * schema.rate.is_hertz)
    return None
