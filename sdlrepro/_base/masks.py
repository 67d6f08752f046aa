"""NumPy and scikit-learn drop the mask of a `np.ma` array, and make "nan" of NaN among text."""

from typing import Any

import numpy as np

_CONTAINERS = (np.ndarray, list, tuple)


def refuse_masked(**inputs: Any) -> None:
    """Raise ValueError, naming the input, if a value in it is masked, or missing among text."""
    for name, values in inputs.items():
        if _has_masked(values):
            raise ValueError(
                f"{name} has masked values, and the mask would be ignored. Leave those samples "
                "out, or fill the gaps, as with .filled(value)."
            )
        holds_objects = getattr(getattr(values, "dtype", None), "kind", "") == "O"
        if holds_objects or isinstance(values, list | tuple):
            _refuse_missing_text(name, list(values))


def _refuse_missing_text(name: str, values: list) -> None:
    if {isinstance(value, str) for value in values} == {True, False}:
        import pandas as pd  # slow to import

        for row in np.flatnonzero(pd.isna(np.fromiter(values, object))):
            raise ValueError(f"{name}[{row}] is missing. Leave that sample out.")


def _has_masked(values: object) -> bool:
    if isinstance(values, np.ma.MaskedArray) and np.any(values.recordmask):
        return True
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    if not isinstance(values, list | tuple):
        return False
    # Asking for the types first spares a call for each number.
    is_nested = any(issubclass(kind, _CONTAINERS) for kind in set(map(type, values)))
    return is_nested and any(map(_has_masked, values))
