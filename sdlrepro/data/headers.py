"""Telling a table's title and header from its data. A row of data is never taken for either."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data.names import LABEL_NAMES, holds_all, meaning
from sdlrepro.data.numerals import MISSING, is_number
from sdlrepro.data.options import Keys
from sdlrepro.data.sheets import TOP_ROWS, Sheet, read_sheet
from sdlrepro.data.times import is_named_time

_STAMP = re.compile(r"\d+[-/.]\d\d?[-/.]\d\d|\d+:\d\d")  # how a date or a time of day begins
_ORDERED_BY_CHANCE, _EVEN_BY_CHANCE = 7, 3  # so few numbers may happen to rise, or to rise evenly


def read_table(path: Path, keys: Keys, names: Sequence[str] = ()) -> Sheet:
    """The rows of data, with their header if there is one. `names` are expected in it."""
    sheet = read_sheet(path, keys.header or 1)
    sheet = sheet.transposed() if keys.samples == "columns" else sheet
    filled = np.flatnonzero((sheet.cells != "").any(axis=1))
    top = _Top(sheet.take(filled[:TOP_ROWS]))
    if keys.header is None or sheet.is_transposed:
        row = top.find_header(keys, names)
    else:
        row = 0 if keys.header else None
    if (first := top.first_data(after=row)) == len(filled):
        raise ValueError(f"{path} has a header, but no rows.")
    # A line of separators alone is a step without values. With one column that is an empty line,
    # unless the file has one after every row.
    blanks = np.setdiff1d(np.arange(filled[first], filled[-1]), filled)
    is_spaced = (np.diff(filled) > 1).all()
    blanks = blanks[(sheet.widths[blanks] > 0) | (sheet.widths.max() == 1 and not is_spaced)]
    body = replace(
        sheet.take(filled[first:]), blank_steps=np.searchsorted(filled[first:], blanks).tolist()
    )
    if row is None:
        return body
    header, width = top.rows[row], top.sheet.widths[row]
    if sheet.separator == " " and header[0] == "#" and body.widths.max() < width:
        header = [*header[1:], ""]  # NumPy writes a header as a comment
    if (is_longer := (body.cells[:, width:] != "").any(axis=1)).any():
        if not _has_row_names(body, width):
            raise ValueError(
                f"{sheet.source}: there are more fields in line {body.rows[is_longer.argmax()]} "
                "than in the header. Is a separator unquoted, or a decimal comma?"
            )
        header = ["", *header[:-1]]
    return replace(body, header=header)


def _has_row_names(body: Sheet, width: int) -> bool:
    """R's write.table puts a distinct name before each row, and none above them."""
    names = body.cells[:, 0].tolist()
    if (body.widths != width + 1).any() or len(set(names)) < len(names):
        return False
    # With commas, a number that was cut at its decimal comma can look like that.
    is_counting = names == [str(n + 1) for n in range(len(names))]
    return body.separator != "," or is_counting or not any(map(is_number, names))


class _Top:
    """The first rows that are not empty. The lower half shows which columns hold values."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.rows = sheet, sheet.cells.tolist()
        numbers = np.array(
            [[is_number(x) or bool(_STAMP.match(x)) for x in row] for row in self.rows]
        )
        words = ~numbers & ~np.isin(sheet.cells, MISSING)
        lower = slice(len(self.rows) // 2, None)
        self.places = np.flatnonzero(numbers[lower].sum(0) >= np.maximum(words[lower].sum(0), 1))
        self.n_numbers, self.n_words = (x[:, self.places].sum(axis=1) for x in (numbers, words))
        # A title fills one cell, and a line of a logger's preamble a name and a value.
        n_cells = (sheet.cells != "").sum(axis=1)
        self.is_full = 2 * n_cells > np.median(n_cells[lower])

    def first_data(self, after: int | None) -> int:
        """Below a header, past any rows of units. Without one, past any title."""
        is_data = (self.n_numbers > 0) | (self.n_words == 0)
        if after is None:
            is_data = self.is_full | ((self.n_words == 0) & (self.n_numbers > 0))
        start = 0 if after is None else after + 1
        return next((row for row in range(start, len(self.rows)) if is_data[row]), start)

    def find_header(self, keys: Keys, names: Sequence[str]) -> int | None:
        is_data = (self.n_numbers > 0) & (self.n_words == 0) & self.is_full
        data = int(is_data.argmax()) if is_data.any() else len(self.rows) - 1
        for row in reversed(range(data + 1)):
            if holds_all(names, self._fresh(row) if is_data[row] else self.rows[row]):
                return row
        above = []  # the last unbroken run of rows of words; a faulty row of data may follow it
        for row in reversed(range(data + (not is_data[data]))):
            # The column of row numbers has no name.
            n_names = self.n_words[row] + (not self.rows[row][0])
            if self.n_words[row] and 2 * n_names > len(self.places):
                above.append(row)
            elif above:
                break
        timed = [row for row in above if any(map(is_named_time, self.rows[row]))]
        if timed or len(above) == 1 or (above and self.sheet.cells.shape[1] == 1):
            return (timed or above)[0]
        if above and self.is_full[above[1]]:
            numbers = self.sheet.rows[above[1::-1]].tolist()
            raise ValueError(
                f"{self.sheet.source}: several rows could name the columns. "
                + keys.advice(*(("header", number, "") for number in numbers))
            )
        row = above[0] if above else self.first_data(after=None)
        is_labelled = LABEL_NAMES & set(map(meaning, self._fresh(row)))
        return row if above or is_labelled or self._is_axis(row, keys) else None

    def _fresh(self, row: int) -> list[str]:
        """Its cells, but for words that come again below them: those are labels."""
        cells, below = self.rows[row], self.sheet.cells[row + 1 :]
        return [cell for n, cell in enumerate(cells) if is_number(cell) or cell not in below[:, n]]

    def _is_axis(self, row: int, keys: Keys) -> bool:
        """Whether a row of numbers plainly names the columns, as wavelengths or 0, 1, 2 … do."""
        cells = [self.rows[row][place] for place in self.places]
        places = self.places[np.array(list(map(is_number, cells)), bool)]
        numbers = list(filter(is_number, cells))
        counts = numbers == [str(n) for n in range(len(numbers))]
        if len(places) < 2 - counts or not len(places) or row + 1 == len(self.rows):
            return False
        values = np.ma.masked_invalid(self.sheet.parsed(places.tolist())[row:])
        steps = np.diff(values.filled(np.nan))
        is_ordered = np.all(steps * np.sign(steps[0, :1]) > 0, axis=1)
        if not is_ordered[0] or not values[1:].count():
            return False
        low, high = values[1:].min(), values[1:].max()
        is_apart = ((values[0] < 2 * low - high) | (values[0] > 2 * high - low)).mean() > 0.5
        is_long = len(places) > (_ORDERED_BY_CHANCE if len(set(steps[0])) > 1 else _EVEN_BY_CHANCE)
        # Over a column of numbers, a word or a blank can only be its name.
        has_corner = self.n_words[row] or (self.places[0] == 0 and not cells[0])
        if self.sheet.is_transposed or (has_corner and (counts or is_long or is_apart)):
            return True
        if is_apart and (counts or len(places) > 2):
            return True
        if is_ordered[1:].mean() >= 0.5 or not (counts or is_long):
            return False
        if counts and (is_long or (values[1:] % 1).any()):
            return True
        raise ValueError(
            f"{self.sheet.source}: the numbers in row {self.sheet.rows[row]} are in order, unlike "
            "the others, so it may be a header or a sample. "
            + keys.advice(("header", int(self.sheet.rows[row]), ""), ("header", 0, "for none"))
        )
