"""Whether a source's labels are classes or numbers. Its key `task` says so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.names import meaning
from sdlrepro.data.numerals import is_number, parse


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
