"""The cells of a text file, as spreadsheets, R and instruments save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.numerals import is_number, parse
from sdlrepro.data.tables import Table

MAX_TABLE_BYTES = 128 * 2**20
TOP_ROWS = 100  # in which the separator, any title and the header are looked for
_BLOCK_ROWS = 4096
_SEEN_OF_A_LINE = 1000


@dataclass(frozen=True, kw_only=True)
class Sheet(Table):
    separator: str
    cells: np.ndarray  # text (n_rows, n_columns), below any header
    widths: np.ndarray  # (n_rows,) how many cells each had in the file, empty or not

    @cached_property
    def used(self) -> list[int]:
        is_used = (self.cells != "").any(axis=0) | np.array(self.header or "", dtype=bool)
        return np.flatnonzero(is_used).tolist()

    def column(self, place: int) -> np.ndarray:
        return self.cells[:, place]

    def parsed(self, places: Sequence[int]) -> np.ndarray:
        return parse(self.cells[:, list(places)], self.separator)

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
        return replace(
            self, cells=cells, rows=rows, widths=widths, is_transposed=True, blank_steps=()
        )


def read_sheet(path: Path, first_row: int = 1) -> Sheet:
    """The rows of a UTF-8 file, split at its commas, semicolons, tabs or spaces."""
    try:
        if (size := path.stat().st_size) > MAX_TABLE_BYTES:
            raise ValueError(
                f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}. Save it with NumPy."
            )
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, first_row - 1, first_row - 1 + TOP_ROWS))
            separator = _separator([line[:_SEEN_OF_A_LINE] for line in top if line.strip()])
            cells, widths = _cells(path, chain(top, file), separator)
    except UnicodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.") from error
    except (OSError, csv.Error) as error:
        raise ValueError(f"{path}: cannot be read as a table: {describe(error)}") from error
    if not (cells != "").any():
        raise ValueError(f"{path} is empty{f' from row {first_row} on' * (first_row > 1)}.")
    rows = np.arange(len(cells)) + first_row
    return Sheet(source=str(path), rows=rows, separator=separator, cells=cells, widths=widths)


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
