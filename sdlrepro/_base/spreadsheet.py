"""CSV files of users' own names, which must stay text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]\d+)?")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A cell that would run as a formula gets a leading apostrophe."""

    def inert(cell: str) -> str:
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    text = io.StringIO()
    for row in rows:
        cells = [inert(str(cell)) for cell in row]
        # Some spreadsheets split at semicolons and tabs too, and would find a formula after one.
        is_plain = not re.search(r"[;\t\r]", "".join(cells))
        quoting = csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL
        csv.writer(text, lineterminator="\n", quoting=quoting).writerow(cells)  # type: ignore[arg-type]
    return text.getvalue()
