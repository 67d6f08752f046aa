"""Numbers as people write them: with either decimal mark, and with thousands marked."""

import re
from contextlib import suppress

import numpy as np

MISSING = ("", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "#N/A", "?", "null", "NULL")
_SPACES = " '’\u00a0\u202f"
_OTHER = {".": ",", ",": "."}
_NUMBERS = {
    mark: re.compile(
        rf"[-+−]?((\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d+|\.?)|[{mark}]\d+)"
        r"([eE][-+−]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[,.]\d{3}")
_UNMARKED = {
    mark: str.maketrans(f"−{mark}", "-.", other + _SPACES) for mark, other in _OTHER.items()
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBERS.values())


def parse(cells: np.ndarray, separator: str) -> np.ndarray:
    """Text (n_rows, n_columns) as numbers. A missing one is NaN, and one with a fault infinite.

    A table has one decimal mark. It also settles what 1,250 and 1.250 mean, if it can.
    """
    if separator != ";" or not cells.size:
        with suppress(ValueError):
            return cells.astype(np.float64)
    numbering: dict[str, int] = {}
    codes = np.empty(cells.shape, np.int32)
    for row, own in zip(codes, cells, strict=True):
        row[:] = [numbering.setdefault(text, len(numbering)) for text in own.tolist()]
    texts = list(numbering)
    fits = {m: np.array([bool(p.fullmatch(t)) for t in texts]) for m, p in _NUMBERS.items()}
    proves = {mark: fits[mark] & ~fits[other] for mark, other in _OTHER.items()}
    mark = max(proves, key=lambda mark: proves[mark][codes].sum())
    values = np.array(
        [
            float(text.translate(_UNMARKED[mark])) if fit else np.nan if text in MISSING else np.inf
            for text, fit in zip(texts, fits[mark], strict=True)
        ]
    )[codes]

    is_open = np.array([bool(_MAYBE_THOUSANDS.fullmatch(text)) for text in texts])
    has_mark, has_other = (np.array([m in text for text in texts]) for m in (mark, _OTHER[mark]))
    if not proves[mark].any():
        # Where semicolons separate, 1.065 beside 985 may well be a thousand and sixty-five.
        is_doubtful = separator == ";" and (fits[mark] & ~has_mark).any()
        values[(is_open & (has_other | is_doubtful))[codes]] = np.inf
    elif not (proves[mark] & has_other).any():
        # Beside 3.25 in its own column, 3,250 may be a slip.
        values[(is_open & has_other)[codes] & has_mark[codes].any(axis=0)] = np.inf
    return values


def fault(text: str) -> str:
    if not text:
        return "the cell is empty."
    if is_number(text) and re.fullmatch(r"[^eE]*[,.][^eE]*", text):
        mark = "comma" if "," in text else "dot"
        return f"the {mark} in {text!r} is ambiguous. Use one decimal mark throughout the file."
    return f"{text[:40]!r} is not a finite number."
