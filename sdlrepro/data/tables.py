"""Reading CSV and TSV files, as spreadsheets save them."""

import csv
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdlrepro._base.files import describe
from sdlrepro._base.values import suggestion

log = logging.getLogger(__name__)

LABEL_NAMES = frozenset({"class", "label", "target", "y"})
MAX_TABLE_BYTES = 128 * 2**20
_ENCODING = "utf-8-sig"
_ROWS_ABOVE_HEADER = 50
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:[,.]\d{3})+"


class Sheet(NamedTuple):
    path: str | Path
    separator: str
    header: list[str]
    cells: pd.DataFrame  # of text; its index numbers the rows as a spreadsheet does

    @property
    def row_names(self) -> list[str]:
        return [f"row {number}" for number in self.cells.index]

    def place(self, name: str) -> int:
        if self.header.count(name) > 1:
            raise ValueError(f"{self.path}: several columns are named {name!r}; rename one.")
        return self.header.index(name)

    def labels(self, name: str) -> np.ndarray:
        labels = self.cells.iloc[:, self.place(name)]
        if len(blank := labels.index[labels.isin(["", "#N/A", "NaN", "nan"])]):
            raise ValueError(f"{self.path}, row {blank[0]}, column {name!r}: the label is missing.")
        if (labels == "NA").any():
            log.warning("%s: NA is taken for a class, and not for a missing label.", self.path)
        return labels.str.normalize("NFC").to_numpy(str)

    def numbers(self, places: Sequence[int]) -> np.ndarray:
        """(n_rows, n_places). Commas are decimal marks if no cell suggests otherwise."""
        block = self.cells.iloc[:, list(places)]
        codes, distinct = pd.factorize(block.to_numpy().ravel())
        texts = pd.Series(distinct, dtype=str).str.replace("−", "-")
        commas = texts[texts.str.fullmatch(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")]
        if not (commas.str.fullmatch(_MAYBE_THOUSANDS).all() or texts.str.contains(r"\.\d").any()):
            texts = texts.str.replace(",", ".")
        # Where semicolons separate, 1.065 beside 985 may well be a thousand and sixty-five.
        is_dotted = texts.str.contains(".", regex=False)
        all_fit = texts[is_dotted].str.fullmatch(_MAYBE_THOUSANDS).all()
        if self.separator == ";" and commas.empty and all_fit and not is_dotted.all():
            texts = texts.mask(is_dotted, "")
        values = pd.to_numeric(texts, errors="coerce").to_numpy(float)[codes].reshape(block.shape)
        if len(bad := np.argwhere(~(np.abs(values) <= np.finfo(np.float32).max))):
            row, column = bad[0]
            advice = f"Cells that cannot be used: {len(bad):,}."
            if np.isnan(values[:, column]).all():
                advice = "If this column is no feature, list it under the source's `ignore`."
            raise ValueError(
                f"{self.path}, row {block.index[row]}, column {self.header[places[column]]!r}: "
                f"{_fault(block.iat[row, column])} {advice}"
            )
        return values


def read_named(path: str | Path, names: Sequence[str]) -> Sheet:
    """The table whose header has these names, below any title."""
    top = _top_rows(path)
    if found := next((row for row in top if set(names) <= set(row.cells)), None):
        return _read(path, found)
    likeliest = max(top, key=lambda row: (len(set(names) & set(row.cells)), _count_words(row)))
    missing = next(name for name in names if name not in likeliest.cells)
    raise ValueError(
        f"{path}: no column is named {missing!r}. {suggestion(missing, likeliest.cells)[:400]}"
    )


def read_unnamed(path: str | Path, n_columns: int) -> Sheet | None:
    """The table that begins with the first row of at least that many cells, header or not."""
    rows = (row for row in _top_rows(path) if len(row.cells) >= n_columns)
    if not (
        first := next((row for row in rows if 2 * sum(map(bool, row.cells)) > n_columns), None)
    ):
        return None
    names = [cell for cell in first.cells if cell and cell.lower() not in LABEL_NAMES]
    has_header = 2 * _count_words(first) > len(names) or bool(
        LABEL_NAMES & {*map(str.lower, first.cells)}
    )
    # Such as pandas' 0, 1, 2, …, or wavelengths.
    steps = np.diff(pd.to_numeric(pd.Series(names).str.replace(",", "."), errors="coerce"))
    if not has_header and len(steps) > 1 and steps[0] and np.allclose(steps, steps[0], rtol=0.05):
        log.warning("%s: row %d rises evenly, and is taken for a header.", path, first.line + 1)
        has_header = True
    return _read(path, first, has_header)


class _Row(NamedTuple):
    line: int  # from 0
    separator: str
    cells: list[str]


def _top_rows(path: str | Path) -> list[_Row]:
    """The first rows, split in each of the three usual ways."""
    rows = []
    try:
        if (size := Path(path).stat().st_size) > MAX_TABLE_BYTES:
            raise ValueError(
                f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}. Save it as an .npz."
            )
        for separator in ",;\t":
            with Path(path).open(encoding=_ENCODING, newline="") as file:
                reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
                with suppress(csv.Error):  # split wrongly, a wide row is one overlong cell
                    for line, cells in enumerate(islice(reader, _ROWS_ABOVE_HEADER)):
                        rows.append(_Row(line, separator, [cell.strip() for cell in cells]))
    except (OSError, UnicodeError) as error:
        raise _unreadable(path, error) from error
    if not any(any(row.cells) for row in rows):
        raise ValueError(f"{path} is empty.")
    return sorted(rows, key=lambda row: (row.line, -len(row.cells)))


def _read(path: str | Path, first: _Row, has_header: bool = True) -> Sheet:
    try:
        with Path(path).open(encoding=_ENCODING) as file:
            cells = pd.read_csv(
                file,
                sep=first.separator,
                header=None,
                skiprows=first.line,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error
    cells = cells.apply(lambda column: column.str.strip()).set_axis(cells.index + first.line + 1)
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    header = cells.iloc[0].tolist() if has_header else [str(n + 1) for n in cells.columns]
    if len(cells) == has_header:
        raise ValueError(f"{path} has a header, but no rows.")
    return Sheet(path, first.separator, header, cells.iloc[int(has_header) :])


def _count_words(row: _Row) -> int:
    return sum(not re.fullmatch(r"[-+−\d.,eE]*", cell) for cell in row.cells)


def _fault(text: str) -> str:
    if not text:
        return "the cell is empty."
    if re.fullmatch(r"[-+\d.]*[,.][\d.,]*", text):
        mark = "comma" if "," in text else "dot"
        return f"the {mark} in {text!r} is ambiguous. Use one decimal mark, and no thousands marks."
    return f"{text[:40]!r} is not a finite number."


def _unreadable(path: str | Path, error: Exception) -> ValueError:
    if isinstance(error, UnicodeError):
        return ValueError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.")
    cause = describe(error).removeprefix("Error tokenizing data. C error: ").strip()
    hint = ". Is a separator unquoted, or a decimal comma?" * ("fields in line" in cause)
    return ValueError(f"{path}: cannot be read as a table: {cause}{hint}")
