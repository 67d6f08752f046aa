"""What a text file and a DataFrame have in common: columns, and rows that a message can name."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdlrepro.data.names import holds_all, meaning, places_of
from sdlrepro.data.numerals import MISSING, fault, is_number
from sdlrepro.data.options import Keys


@dataclass(frozen=True, kw_only=True)
class Table(ABC):
    """A column's *place* counts from 0."""

    source: str
    rows: np.ndarray  # (n_rows,) the numbers by which their user knows them
    header: list[str] | None = None
    is_transposed: bool = False
    blank_steps: Sequence[int] = ()  # the rows before which an empty one was left out

    @property
    @abstractmethod
    def used(self) -> list[int]:
        """The columns that have a name or a value."""

    @abstractmethod
    def column(self, place: int) -> np.ndarray:
        """Its cells: text, or the numbers or times of a DataFrame."""

    @abstractmethod
    def parsed(self, places: Sequence[int]) -> np.ndarray:
        """(n_rows, n_places). A missing number is NaN, and one with a fault infinite."""

    @property
    def index(self) -> list[int]:
        """The columns that label the rows: R and pandas write them first, and without a name."""
        if self.is_transposed and not (self.holds_numbers(0) and is_number(self.name(0))):
            return [0]
        names = [meaning(name) for name in self.header or ()]
        n_unnamed = next((n for n, name in enumerate(names) if name), 0)
        return [n for n, name in enumerate(names) if n < n_unnamed or name == "unnamed: 0"]

    @property
    def row_names(self) -> list[str]:
        word = "column" if self.is_transposed else "row"
        return [f"{word} {number}" for number in self.rows.tolist()]

    def name(self, place: int) -> str:
        """What a key calls the column."""
        return self.header[place] if self.header else str(place + 1)

    def holds_numbers(self, place: int) -> bool:
        """By its first cell that is not empty."""
        if (cells := self.column(place)).dtype.kind != "T":
            return cells.dtype.kind in "biuf"
        return is_number(next((cell for cell in cells if cell not in MISSING), "0"))

    def find(self, name: str) -> int | None:
        """A column by its name, or else by its number: 1 is the first, and −1 the last."""
        if not name:  # empty columns have no name either
            return next((n for n in self.used if self.header and not self.header[n]), None)
        if holds_all([name], self.header):
            return self.places([name])[0]
        width = self.used[-1] + 1
        if re.fullmatch(r"-?\d+", name) and 1 <= abs(number := int(name)) <= width:
            return number - 1 if number > 0 else width + number
        return None

    def place(self, name: str) -> int:
        """`find`, for a column that must be there."""
        if (place := self.find(name)) is not None:
            return place
        if re.fullmatch(r"-?\d+", name):
            width = self.used[-1] + 1
            raise ValueError(f"{self.source} has no column {name}: they count from 1 to {width}.")
        if not self.header:
            raise ValueError(
                f"{self.source}: no column is named {name!r}, as row {self.rows[0]} holds data and "
                "is no header. Give the column's number, counting from 1."
            )
        return self.places([name])[0]

    def places(self, names: Sequence[str]) -> list[int]:
        try:
            return places_of(names, self.header or [])
        except ValueError as error:
            raise ValueError(f"{self.source}: {self._turned(str(error))}") from None

    def numbers(self, places: Sequence[int], keys: Keys, may_be_missing: bool = True) -> np.ndarray:
        """(n_rows, n_places), with NaN where a value is missing."""
        values = self.parsed(places)
        for column in np.flatnonzero(np.isinf(values).any(axis=0)) if keys.missing else ():
            values[np.isin(self.column(places[int(column)]), keys.missing), column] = np.nan
        if len(bad := np.argwhere(np.isinf(values) if may_be_missing else ~np.isfinite(values))):
            row, place = bad[0, 0], places[bad[0, 1]]
            cell, advice = str(self.column(place)[row]), f"Cells that cannot be used: {len(bad):,}."
            if not np.isfinite(values[:, bad[0, 1]]).any():
                advice = keys.advice(("ignore", [self.name(place)], "if it holds no data"))
            elif cell in MISSING:
                advice += " Only series may have gaps: give such a source `kind: series`."
            raise ValueError(f"{self.where(row, place)}: {fault(cell)} {advice}")
        return values

    def where(self, row: int | np.integer, place: int) -> str:
        column = self._turned("column")
        return f"{self.source}, {self.row_names[row]}, {column} {self.name(place)!r}"

    def _turned(self, text: str) -> str:
        return text.replace("column", "row", 1) if self.is_transposed else text
