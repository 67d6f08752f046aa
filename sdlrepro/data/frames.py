"""Samples that are given in Python: arrays, DataFrames, and anything that holds those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sdlrepro.data.collection import Collection, numbered, stacked
from sdlrepro.data.columns import holds_recordings, recordings_in, rows_in, series_by_id
from sdlrepro.data.numerals import parse
from sdlrepro.data.options import Keys
from sdlrepro.data.schema import Schema
from sdlrepro.data.tables import Table
from sdlrepro.data.times import is_named_time


@dataclass(frozen=True, kw_only=True)
class Frame(Table):
    data: Any  # the DataFrame, with the levels of its index as its last columns
    n_levels: int

    @property
    def used(self) -> list[int]:
        return list(range(self.data.shape[1]))

    @property
    def index(self) -> list[int]:
        return super().index + self.used[len(self.used) - self.n_levels :]

    def column(self, place: int) -> np.ndarray:
        column = self.data.iloc[:, place]
        if getattr(column.dtype, "tz", None):
            column = column.dt.tz_convert(None)
        if column.dtype.kind in "biufmM":
            return np.asarray(column)
        cells = column.astype(object).where(column.notna(), "")
        return np.array([str(cell).strip() for cell in cells], np.dtypes.StringDType())

    def parsed(self, places: Sequence[int]) -> np.ndarray:
        block = self.data if list(places) == self.used else self.data.iloc[:, list(places)]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in block.dtypes):
            return block.to_numpy()
        return np.column_stack([self._parsed(place) for place in places])

    def _parsed(self, place: int) -> np.ndarray:
        if (column := self.data.iloc[:, place]).dtype.kind in "biuf":
            return column.to_numpy(float, na_value=np.nan)
        return parse(self.column(place).astype(np.dtypes.StringDType())[:, None], ",")[:, 0]


def collect(
    X: Any, keys: Keys, schema: Schema | None = None, are_images: bool = False
) -> list[Collection]:
    """X holds the samples. A DataFrame that is one of them is a recording."""
    if isinstance(X, Collection):
        return [X]
    if is_frame(X):
        table = _table(X, "X")
        if holds_recordings(table, keys, schema) if schema else series_by_id(table, keys):
            return recordings_in(table, keys, schema, series_by_id(table, keys, schema))
        return [rows_in(table, keys, schema)]
    if not is_listing(X):
        return [numbered(X)]
    items = list(X.values() if isinstance(X, dict) else X)
    if not items or np.isscalar(items[0]):
        raise ValueError("X must hold samples. Reshape your data, or put one sample in a list.")
    if all(isinstance(item, Collection) for item in items):
        return items
    are_images |= bool(schema and schema.kind == "image")
    if are_images or not any(is_frame(item) or _is_timed(item) for item in items):
        return [replace(numbered(stacked(list(map(_array, items)))), are_rows=False)]
    return [_one(item, f"X[{number}]", keys, schema) for number, item in enumerate(items)]


def is_frame(x: Any) -> bool:
    return hasattr(x, "columns") and not isinstance(x, Collection)


def is_listing(X: Any) -> bool:
    """Whether X holds its samples one by one, as a list does, and not as one array."""
    if hasattr(X, "shape") or hasattr(X, "__array__"):
        return getattr(X, "ndim", 0) == 1 and X.dtype == object
    return isinstance(X, Iterable) and not isinstance(X, str | bytes)


def _is_timed(x: Any) -> bool:
    """A pandas Series whose index is the time."""
    return hasattr(x, "to_frame") and (
        x.index.dtype.kind in "mM" or is_named_time(str(x.index.name))
    )


def _one(x: Any, name: str, keys: Keys, schema: Schema | None) -> Collection:
    if is_frame(x) or _is_timed(x):
        return recordings_in(_table(x, name), keys, schema)[0]
    return Collection(_array(x)[None], np.array([name]), name)


def _array(x: Any) -> np.ndarray:
    array = x if np.ma.isMaskedArray(x) else np.asarray(x)
    return array.astype(float) if array.dtype == object else array


def _table(frame: Any, source: str) -> Frame:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame | pd.Series):  # Polars, say
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    if not frame.size:
        raise ValueError(f"{source} has no values: its shape is {frame.shape}.")
    header, n_levels = list(map(str, frame.columns)), 0
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        levels = frame.index.to_frame(index=False)
        frame, n_levels = pd.concat([frame.reset_index(drop=True), levels], axis=1), levels.shape[1]
        header += [name if isinstance(name, str) else "index" for name in levels]
    return Frame(
        source=source, rows=np.arange(len(frame)), header=header, data=frame, n_levels=n_levels
    )
