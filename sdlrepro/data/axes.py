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
    if (axis := _from_header(schema, length)) or not schema.rate:
        return axis
    ends = np.arange(length + 1) / schema.rate.value
    return Axis(ends[:-1], ends[1:], "s" * schema.rate.is_hertz)


def _from_header(schema: Schema, length: int) -> Axis | None:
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
    return None


def axis_columns(
    schema: Schema, starts: np.ndarray, stops: np.ndarray, length: int
) -> dict[str, np.ndarray | str]:
    """Stretches of a series of this length on its own axis, as columns for a table."""
    if axis := _from_header(schema, length):
        ends = axis.starts[starts], axis.stops[stops - 1], axis.unit
    elif rate := schema.rate:  # without an array for the whole axis, which may be hours long
        ends = starts / rate.value, stops / rate.value, "s" * rate.is_hertz
    else:
        return {}
    return dict(zip(("axis_start", "axis_stop", "axis_unit"), ends, strict=True))
