"""Samples of any shape as flat rows."""

import math
from typing import Any

import numpy as np


def flattened(X: Any) -> tuple[Any, tuple[int, ...] | None]:
    """X as rows, and a sample's shape if X had more axes. A table is left as it is."""
    if not hasattr(X, "ndim"):
        if isinstance(X, list | tuple) and len(shapes := {np.shape(sample) for sample in X}) > 1:
            first, second, *_ = sorted(shapes)
            raise ValueError(
                f"The samples must share one shape, but there are {first} and {second}. "
                "Resize or pad them."
            )
        X = np.asarray(X)
    if X.ndim <= 2:
        return X, None
    return np.asarray(X).reshape(len(X), math.prod(X.shape[1:])), tuple(X.shape[1:])


def check_sides(found: tuple[int, ...], expected: tuple[int, ...], source: str) -> None:
    """Flat rows of the right length pass, and axes of length 1 do not count."""
    is_flat = found == (math.prod(expected),)
    if not is_flat and [n for n in found if n > 1] != [n for n in expected if n > 1]:
        raise ValueError(f"X has samples of shape {found}, but {source} {expected}.")
