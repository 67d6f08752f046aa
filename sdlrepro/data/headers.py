"""Telling a table's title and header from its data. A row of data is never taken for either."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.names import LABEL_NAMES, meaning
from sdlrepro.data.numerals import MISSING, is_number, parse
from sdlrepro.data.sheets import TOP_ROWS, Sheet

log = logging.getLogger(__name__)

ROW_NAMES = "row.names"  # what we call the column that R's header leaves out
OLD_INDEX = "unnamed: 0"  # what pandas calls the row numbers that it once saved
_ORDERED_BY_CHANCE = 7  # so few numbers may happen to rise or fall


def headed(sheet: Sheet, names: Sequence[str] = ()) -> Sheet:
    """The rows of data, with their header if there is one. `names` are expected in it."""
    is_filled = (sheet.cells != "").any(axis=1)
    places = np.flatnonzero(is_filled)[:TOP_ROWS]
    row, is_header = _Top(sheet.take(places)).first_row(names)
    first, last = places[row], np.flatnonzero(is_filled)[-1]
    body = sheet.take(slice(first + is_header, last + 1))
    if not is_header:
        return body
    if first == last:
        raise ValueError(f"{sheet.path} has a header, but no rows.")
    header, width = sheet.cells[first].tolist(), sheet.widths[first]
    if sheet.separator == " " and header[0] == "#" and body.widths.max() < width:
        header = [*header[1:], ""]  # NumPy writes a header as a comment
    if (is_longer := (body.cells[:, width:] != "").any(axis=1)).any():
        if not _has_row_names(body.filled(), width):
            raise ValueError(
                f"{sheet.path}: there are more fields in line {body.rows[is_longer.argmax()]} than "
                "in the header. Is a separator unquoted, or a decimal comma?"
            )
        header = [ROW_NAMES, *header[:-1]]
    return replace(body, header=header)


def _has_row_names(body: Sheet, width: int) -> bool:
    """R's write.table puts a distinct name before each row, and none above them."""
    names = body.cells[:, 0].tolist()
    if (body.widths != width + 1).any() or len(set(names)) < len(names):
        return False
    # Only with commas can a number that was cut at its decimal comma look like that.
    if body.separator != "," or not any(map(is_number, names)):
        return True
    last = body.path.read_bytes().rstrip().splitlines()[-1]
    return last.startswith(b'"') or names == [str(n + 1) for n in range(len(names))]


class _Top:
    """The first rows that are not empty."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.rows = sheet, sheet.cells.tolist()
        self.numbers = np.array([list(map(is_number, row)) for row in self.rows])
        self.words = ~self.numbers & ~np.array([[c in MISSING for c in row] for row in self.rows])
        lower = slice(len(self.rows) // 2, None)
        self.is_numeric = self.numbers[lower].sum(0) >= np.maximum(self.words[lower].sum(0), 1)
        self.n_words = self.words[:, self.is_numeric].sum(axis=1)
        self.n_values = (~self.words & (sheet.cells != ""))[:, self.is_numeric].sum(axis=1)
        self.is_full = self.n_values > np.maximum(self.n_words, np.median(self.n_values[lower]) / 2)

    def first_row(self, names: Sequence[str]) -> tuple[int, bool]:
        """Where the table begins, and whether that is with a header."""
        full = int(self.is_full.argmax()) if self.is_full.any() else len(self.rows)
        wanted = set(map(meaning, names))
        for row in range(min(full + 1, len(self.rows))):
            if wanted and wanted <= self._names(row):
                return row, True
        for row in reversed(range(full)):
            # A column of row numbers has no name.
            n_names = self.n_words[row] + (self.is_numeric[0] and not self.rows[row][0])
            if self.n_words[row] and 2 * n_names > self.is_numeric.sum():
                return row, True
        row = next((row for row in range(full) if not self._is_title(row)), full % len(self.rows))
        if LABEL_NAMES & self._names(row):
            return row, True
        return row, self._is_axis(row)

    def _names(self, row: int) -> set[str]:
        """A word that comes again below it is a label, unless its row holds no data."""
        return {
            meaning(cell)
            for place, cell in enumerate(self.rows[row])
            if not self.is_full[row] or self.numbers[row, place] or self._is_fresh(row, place)
        }

    def _is_fresh(self, row: int, place: int) -> bool:
        below = (other[place] for other in self.rows[row + 1 :])
        return bool(self.words[row, place]) and self.rows[row][place] not in below

    def _is_title(self, row: int) -> bool:
        place = next(place for place, cell in enumerate(self.rows[row]) if cell)
        return self.n_values[row] <= 1 and self._is_fresh(row, place)

    def _is_axis(self, row: int) -> bool:
        """Whether a row of numbers names the columns, as wavelengths and pandas' 0, 1, 2 … do."""
        if [cells[0] for cells in self.rows[row : row + 3]] == ["", "0", "1"]:  # pandas' index
            return True
        places = np.flatnonzero(self.numbers[row] & self.is_numeric)
        if (len(places) < 2 and self.rows[row] != ["0"]) or row + 1 == len(self.rows):
            return False
        values = parse(self.sheet.cells[row:, places], self.sheet.separator)
        values[np.isinf(values)] = np.nan
        first, rest, steps = values[0], values[1:], np.diff(values)
        is_ordered = np.all(steps * np.sign(steps[0, :1]) > 0, axis=1)
        if not is_ordered[0] or np.isnan(rest).all():
            return False
        # Over a column of numbers, a word or a blank can only be its name.
        has_corner = (self.is_numeric[0] and self.rows[row][0] == "") or self.n_words[row] > 0
        is_even = np.isclose(steps, steps[:, :1], rtol=0.05, atol=0).all(axis=1) & is_ordered
        low, high = np.nanmin(rest), np.nanmax(rest)
        is_apart = ((first < 2 * low - high) | (first > 2 * high - low)).mean() > 0.5
        cells = list(filter(is_number, self.rows[row]))
        counts_from_0 = cells == [str(n) for n in range(len(cells))]
        is_long = len(places) > _ORDERED_BY_CHANCE
        if self.sheet.is_transposed or (has_corner and (is_long or is_apart or counts_from_0)):
            return True
        # Of only three numbers, some rows are evenly spaced by chance.
        if is_even[1:].mean() > (0.5 if counts_from_0 else 0) and not is_apart:
            return False
        if len(places) == 1:  # pandas' name for a lone column, or a series that starts at zero
            return bool(is_apart)
        is_regular = is_long or (len(places) > 3 and is_even[0])
        if (counts_from_0 and (is_regular or (rest % 1 > 0).any())) or (is_regular and is_apart):
            log.warning("%s: row %d is taken for a header.", self.sheet.path, self.sheet.rows[row])
            return True
        if counts_from_0 or (is_regular and not is_ordered[1:].any()):
            raise ValueError(
                f"{self.sheet.path}: the numbers in row {self.sheet.rows[row]} are in order, "
                "unlike the others, so it may be a header or a sample. If it is a header, delete "
                "it or put a letter before each number. If not, put a header of names above it."
            )
        return False
