"""Names that mean the same, though they are spelled differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from sdlrepro._base.values import suggestion

LABEL_NAMES = frozenset({"class", "label", "target", "y"})
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")


@lru_cache(2**16, typed=True)
def meaning(name: object) -> str:
    """Equal for names in another letter case, and for 400 and 400.0."""
    text = unicodedata.normalize("NFC", str(name)).strip().replace("−", "-")
    if text.isdecimal():  # all the digits of a long one count
        return text.lstrip("0") or "0"
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.12g}"
    return text.casefold()


def places_of(wanted: Sequence[str], header: Sequence[object]) -> list[int]:
    """Where each name is in a header. Its very spelling counts first."""
    exact, loose, taken = defaultdict(list), defaultdict(list), set(wanted)
    for place, name in enumerate(header):
        exact[str(name)].append(place)
        if str(name) not in taken:
            loose[meaning(name)].append(place)
    places: dict[int, str] = {}
    for name in wanted:
        found = exact.get(name) or loose[meaning(name)]
        if len(found) > 1:
            raise ValueError(f"several columns are named {name!r}; rename one.")
        if not found or found[0] in places:
            hint = suggestion(name, list(map(str, header)))[:400]
            raise ValueError(f"no column is named {name!r}. {hint}")
        places[found[0]] = name
    return list(places)


def holds_all(wanted: Sequence[str], header: Sequence[object] | None) -> bool:
    return bool(wanted) and set(map(meaning, wanted)) <= set(map(meaning, header or ()))


def are_positions(names: Sequence[str]) -> bool:
    """Whether they are the 0, 1, 2 … that pandas gives to columns without names."""
    return set(names) == set(map(str, range(len(names))))


def class_name(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)


def one_spelling(labels: np.ndarray) -> np.ndarray:
    """Labels in which 1 and 1.0, or True and TRUE, have become one class."""
    distinct, codes = np.unique(labels, return_inverse=True)
    for truth in ("true", "false"):  # pandas writes True, and R and Excel TRUE
        if (is_truth := np.strings.lower(distinct) == truth).any():
            distinct[is_truth] = distinct[is_truth][0]
    spellings = defaultdict(list)
    for label in filter(_NUMBER.fullmatch, distinct.tolist()):
        spellings[Decimal(label.replace(",", "."))].append(label)
    for value, same in spellings.items():
        # 01 beside 1, or 1.10 beside 1.1, may be codes and not numbers.
        if len(same) > 1 and (value != int(value) or any(re.match(r"0\d", one) for one in same)):
            raise ValueError(
                f"the labels {same[0]!r} and {same[1]!r} are the same number. Spell them alike if "
                "they are one class, or put a letter before them if not."
            )
        distinct[np.isin(distinct, same)] = min(same, key=len)
    return distinct[codes]
