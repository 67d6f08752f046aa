"""Whether a source's labels are classes, numbers, or normal and faulty. Its key `task` says so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.names import meaning
from sdlrepro.data.numerals import is_number, parse

NORMAL_OR_FAULT = ["normal", "fault"]
_NORMAL = frozenset({"normal", "good", "ok", "healthy"})


def with_numbers(part: Collection, separator: str = ",", beside: Sequence[str] = ()) -> Collection:
    """Targets as finite float64. The cells `beside` them may settle the decimal mark."""
    if (given := part.targets) is None:
        return part
    is_text = given.dtype.kind == "U"
    y = parse(np.r_[given, beside][None], separator)[0, : len(given)] if is_text else given
    for row in np.flatnonzero(~np.isfinite(y)):
        raise ValueError(
            f"{part.name_of(row)}: the target '{given[row]}' cannot be read as one finite number."
        )
    return replace(part, targets=y.astype(np.float64))


def with_faults(source: object, sides: list[list[Collection]]) -> list[list[Collection]]:
    """Targets of 0 for normal samples, which have a plain name or one of train/, or else 1."""

    def names(part: Collection) -> list[str]:
        return ["normal"] * len(part) if part.targets is None else [*map(meaning, part.targets)]

    train, *test = ({name for part in side for name in names(part)} for side in sides)
    is_mixed = bool(train & _NORMAL and train - _NORMAL)
    if len(train) > 1 and (is_mixed if test else not train & _NORMAL):
        raise ValueError(
            f"{source}: a detector learns from normal samples alone, but these have several "
            f"labels: {', '.join(sorted(train)[:10])}. Put the normal ones in train/, and any "
            "faults in test/."
        )
    if test and len(test[0]) > 1 and not test[0] & (train | _NORMAL):
        raise ValueError(
            f"{source}: which of the test labels is normal: {', '.join(sorted(test[0])[:10])}? "
            "Name it `normal`, or as in training."
        )
    normal = list(_NORMAL if is_mixed else train | _NORMAL)
    return [[replace(x, targets=1 - np.isin(names(x), normal)) for x in side] for side in sides]


def refuse_fractions(source: object, parts: Sequence[Collection]) -> None:
    """Such labels may be measurements, or the names of classes."""
    labels = {str(label) for part in parts if part.targets is not None for label in part.targets}
    if all(map(is_number, labels)) and (fractions := sorted(filter(_has_fraction, labels))):
        raise ValueError(
            f"{source}: the labels are numbers with fractions, such as {fractions[0]}. Give the "
            "source `task: regression` to predict them as numbers, or `task: classification` if "
            "they are classes."
        )


def _has_fraction(number: str) -> bool:
    return not parse(np.array([[meaning(number)]]), ",").item().is_integer()
