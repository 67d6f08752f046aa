"""Samples that are given in Python: arrays, DataFrames, and anything that holds those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from sdlrepro.data.collection import Collection, numbered, stacked
from sdlrepro.data.columns import Columns
from sdlrepro.data.forms import ELONGATION
from sdlrepro.data.names import are_positions
from sdlrepro.data.numerals import parse
from sdlrepro.data.options import Keys
from sdlrepro.data.schema import Schema
from sdlrepro.data.tables import Table
from sdlrepro.data.times import is_named_time


@dataclass(frozen=True, kw_only=True)
class Frame(Table):
    data: Any  # a DataFrame
    n_levels: int = 0  # its first columns, which were its index

    @property
    def index(self) -> list[int]:
        return sorted({*range(self.n_levels), *super().index})

    @property
    def used(self) -> list[int]:
        return list(range(self.data.shape[1]))

    @cached_property
    def _numbers(self) -> np.ndarray | None:
        """All cells, if all are plain numbers. Whole ones stay so: they may be a sound's counts."""
        is_plain = all(isinstance(x, np.dtype) and x.kind in "iuf" for x in self.data.dtypes)
        return self.data.to_numpy() if is_plain else None

    def column(self, place: int) -> np.ndarray:
        if self._numbers is not None:
            return self._numbers[:, place]
        if (column := self.data.iloc[:, place]).dtype.kind in "biuf":
            return column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind in "mM":
            return np.asarray(column.dt.tz_convert(None) if hasattr(column.dtype, "tz") else column)
        cells = column.astype(object).where(column.notna(), "")
        return np.array([str(cell).strip() for cell in cells], np.dtypes.StringDType())

    def parsed(self, places: Sequence[int]) -> np.ndarray:
        if self._numbers is not None:
            return self._numbers[:, list(places)]
        columns = (self.column(place)[:, None] for place in places)
        text = np.dtypes.StringDType()
        return np.hstack([x if x.dtype == float else parse(x.astype(text), ",") for x in columns])


def collect(
    X: Any, keys: Keys, schema: Schema | None = None, are_images: bool = False
) -> list[Collection]:
    """X holds the samples. A DataFrame that is one of them is a recording."""
    if is_frame(X):
        return _columns(X, "X", keys, schema).samples()
    if not is_listing(X):
        return [X if isinstance(X, Collection) else _bare(numbered(X), keys)]
    items = list(X.values() if isinstance(X, dict) else X)
    if items and isinstance(items[0], str | PurePath):
        raise ValueError(
            f"X holds {str(items[0])!r}, and no values. Read each file first, as with "
            "`pd.read_csv` or `soundfile.read`, or give it to `sdlrepro predict`."
        )
    if not items or np.isscalar(items[0]):
        raise ValueError("X must hold samples. Reshape your data, or put one sample in a list.")
    if isinstance(items[0], Collection):
        return items
    if schema and schema.columns and all(map(_is_row, items)):
        return [_row(x, f"X[{n}]") for n, x in enumerate(items)]
    if are_images or (schema and schema.kind == "image") or not any(map(_is_recording, items)):
        return [_bare(replace(numbered(stacked(list(map(_array, items)))), are_rows=False), keys)]
    return [
        _one_sample(x, f"X[{n}]", keys, schema)
        if _is_recording(x)
        else Collection(_array(x)[None], np.array([f"X[{n}]"]))
        for n, x in enumerate(items)
    ]


def is_frame(x: Any) -> bool:
    return hasattr(x, "columns") and not isinstance(x, Collection)


def is_listing(X: Any) -> bool:
    """Whether X holds its samples one by one, as a list does, and not as one array."""
    if hasattr(X, "shape") or hasattr(X, "__array__"):
        return getattr(X, "ndim", 0) == 1 and X.dtype == object
    return isinstance(X, Iterable) and not isinstance(X, str | bytes)


def _bare(arrays: Collection, keys: Keys) -> Collection:
    if str(keys.stated.get("time")).lstrip("-").isdecimal():
        raise ValueError("An array has no column of times. Pick its others with `channels`.")
    return arrays


def _one_sample(x: Any, source: str, keys: Keys, schema: Schema | None) -> Collection:
    """A recording, or one row of a table of samples."""
    columns = _columns(x, source, keys, schema, is_one=True)
    return (columns.samples() if schema and len(x) == 1 else columns.recordings({}))[0]


def _is_recording(x: Any) -> bool:
    """A DataFrame, unless its columns count steps; or a pandas Series whose index is the time."""
    if is_frame(x):
        return x.shape[1] < ELONGATION * len(x) or not are_positions(list(map(str, x.columns)))
    if not hasattr(x, "to_frame"):
        return False
    return x.index.dtype.kind in "mM" or is_named_time(str(x.index.name))


def _is_row(x: Any) -> bool:
    """A pandas Series whose index may hold a table's columns, and does not just count steps."""
    is_series = hasattr(x, "to_frame") and hasattr(x, "index") and not _is_recording(x)
    return is_series and getattr(x.index, "step", None) != 1


def _row(x: Any, source: str) -> Collection:
    return Collection(_array(x)[None], np.array([source]), source, columns=tuple(map(str, x.index)))


def _array(x: Any) -> np.ndarray:
    array = x if np.ma.isMaskedArray(x) else np.asarray(x)
    if array.dtype != object:
        return array
    import pandas as pd

    return np.where(pd.isna(array), np.nan, array).astype(float)


def _columns(
    frame: Any, source: str, keys: Keys, schema: Schema | None, is_one: bool = False
) -> Columns:
    """An index is no channel, so it comes first and loses its name, unless that says its role."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame | pd.Series):  # Polars, say
        frame = {name: np.asarray(frame[name]) for name in frame.columns}
    if not (frame := frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)).size:
        raise ValueError(f"{source} has no values: its shape is {frame.shape}.")
    header, levels = list(map(str, frame.columns)), list(map(str, frame.index.names))
    is_repeated = set(levels) <= set(header)  # as after `set_index(…, drop=False)`
    levels = [x if is_named_time(x) or x in (keys.time, keys.id, "id") else "" for x in levels]
    if is_repeated or not (any(levels) or frame.index.dtype.kind not in "iuf"):
        levels = []
    frame, rows = frame.reset_index(drop=not levels, allow_duplicates=True), np.arange(len(frame))
    table = Frame(
        source=source, rows=rows, header=levels + header, data=frame, n_levels=len(levels)
    )
    return Columns(table, keys, schema, is_one=is_one)
