"""The cells of a text file, as spreadsheets, R and instruments save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.names import places_of
from sdlrepro.data.numerals import MISSING, fault, is_number, parse

MAX_TABLE_BYTES = 128 * 2**20
TOP_ROWS = 100  # in which the separator, any title and the header are looked for
_BLOCK_ROWS = 4096
_SEEN_OF_A_LINE = 1000


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    cells: np.ndarray  # text (n_rows, n_columns), below any header
    rows: np.ndarray  # (n_rows,) their numbers in a spreadsheet
    widths: np.ndarray  # (n_rows,) how many cells each had in the file, empty or not
    header: list[str] | None = None
    is_transposed: bool = False

    @property
    def row_names(self) -> list[str]:
        word = "column" if self.is_transposed else "row"
        return [f"{word} {number}" for number in self.rows.tolist()]

    @property
    def used(self) -> list[int]:
        """The columns that have a name or a value."""
        is_used = (self.cells != "").any(axis=0) | np.array(self.header or "", dtype=bool)
        return np.flatnonzero(is_used).tolist()

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, cells=self.cells[rows], rows=self.rows[rows], widths=self.widths[rows])

    def filled(self) -> Self:
        """Without empty rows."""
        is_filled = (self.cells != "").any(axis=1)
        return self if is_filled.all() else self.take(is_filled)

    def untitled(self) -> Self:
        """From the first row that is more than half full."""
        counts = (self.cells != "").sum(axis=1)
        return self.take(slice((2 * counts > counts.max()).argmax(), None))

    def transposed(self) -> Self:
        cells = self.untitled().filled().cells.T
        rows, widths = np.arange(len(cells)) + 1, np.full(len(cells), cells.shape[1])
        return replace(self, cells=cells, rows=rows, widths=widths, is_transposed=True)

    def places(self, names: Sequence[str]) -> list[int]:
        try:
            return places_of(names, self.header or [])
        except ValueError as error:
            raise ValueError(f"{self.path}: {self._turned(str(error))}") from None

    def numbers(self, places: Sequence[int], may_be_missing: bool = False) -> np.ndarray:
        """(n_rows, n_places), with NaN where a value is missing."""
        block = self.cells[:, list(places)]
        values = parse(block, self.separator)
        is_bad = np.abs(values) > np.finfo(np.float32).max
        if len(bad := np.argwhere(is_bad if may_be_missing else is_bad | np.isnan(values))):
            row, column = bad[0]
            advice = f"Cells that cannot be used: {len(bad):,}."
            if not any(map(is_number, block[:, column].tolist())):
                advice = "If it holds no data, list it under the source's `ignore`."
            elif block[row, column] in MISSING:
                advice += " Only series may have gaps: give such a source `kind: series`."
            where = self.where(row, places[column])
            raise ValueError(f"{where}: {fault(block[row, column])} {advice}")
        return values

    def where(self, row: int, place: int) -> str:
        name = self.header[place] if self.header else str(place + 1)
        return f"{self.path}, {self.row_names[row]}, {self._turned('column')} {name!r}"

    def _turned(self, text: str) -> str:
        return text.replace("column", "row", 1) if self.is_transposed else text


def read_sheet(path: Path) -> Sheet:
    """Every row of a UTF-8 file, split at its commas, semicolons, tabs or spaces."""
    try:
        if (size := path.stat().st_size) > MAX_TABLE_BYTES:
            raise ValueError(
                f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}. Save it with NumPy."
            )
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, TOP_ROWS))
            separator = _separator([line[:_SEEN_OF_A_LINE] for line in top if line.strip()])
            cells, widths = _cells(path, chain(top, file), separator)
    except UnicodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.") from error
    except (OSError, csv.Error) as error:
        raise ValueError(f"{path}: cannot be read as a table: {describe(error)}") from error
    if not (cells != "").any():
        raise ValueError(f"{path} is empty.")
    return Sheet(path, separator, cells, np.arange(len(cells)) + 1, widths)


def _separator(lines: list[str]) -> str:
    def split(separator: str) -> list[list[str]]:
        rows = (next(_reader([line], separator)) for line in lines)
        return [[cell.strip() for cell in row] for row in rows]

    def misfit(separator: str) -> tuple:
        """A wrong separator leaves cells that hold the right one, or cuts 0,05 into 0 and 05."""
        rows = split(separator)
        unsplit = [
            sum(len(cell) for cell in row if re.search("[,;\t]", cell) and not is_number(cell))
            for row in rows
        ]
        widths = set(map(len, rows))
        n_cut = sum(bool(re.fullmatch(r"-?\d+,0\d+\s*", line)) for line in lines)
        is_cut = separator == "," and n_cut > 0
        return np.count_nonzero(unsplit), sum(unsplit), len(widths) > 1, is_cut, widths == {1}

    best = min(",;\t", key=misfit)
    if lines and len(split(best)[-1]) == 1:
        cells = split(" ")[-1]
        if len(cells) > 1 and (2 * sum(map(is_number, cells)) > len(cells) or '" ' in lines[-1]):
            return " "
    return best


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cells(path: Path, lines: Iterable[str], separator: str) -> tuple[np.ndarray, np.ndarray]:
    reader, text = _reader(lines, separator), np.dtypes.StringDType()
    blocks, widths, width = [], list[int](), 0
    while rows := list(islice(reader, _BLOCK_ROWS)):
        widths += map(len, rows)
        width = max(width, *map(len, rows))
        if len(widths) * width > MAX_TABLE_BYTES // 2:
            raise ValueError(f"{path}: {len(widths):,} rows of {width:,} cells are too many.")
        blocks.append(np.strings.strip(np.array([r + [""] * (width - len(r)) for r in rows], text)))
    cells, first = np.zeros((len(widths), width), text), 0
    while blocks:
        block = blocks.pop(0)
        cells[first : first + len(block), : block.shape[1]] = block
        first += len(block)
    for end in "\n\r":
        for row, place in np.argwhere(np.strings.find(cells, end) >= 0):
            inner = cells[row, place].splitlines()[1:]
            if any(line.count(separator) + 1 >= width for line in inner):
                raise ValueError(f"{path}, row {row + 1}: a quotation mark is not closed.")
    return cells, np.array(widths)
