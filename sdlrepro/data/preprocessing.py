"""Centring and normalising of signals, and the precision that they need."""

import numpy as np
from numpy.typing import DTypeLike

from sdlrepro.data.scale import blocks

_LARGEST_RAW = 1e18  # its square must fit in float32
_BLOCK_ROWS = 4096
_ROUNDING = 2.0**-24 / 1e-4  # float32 must resolve a ten-thousandth of what varies
_LEAST_SPREAD = 1e-3  # of the norm; products of closer signals differ by float32's rounding
_NO_SPREAD = 1e-15  # the signals are equal but for float64's rounding
_LEAST_NORM = 1e-30


def preprocess(X: np.ndarray, how: str | None, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Return the rows of X (n_samples, n_features) centred and scaled to unit norm, as asked.

    A blank row stays zero. The arithmetic is float64, in blocks, whatever the two dtypes are.
    """
    if how is None:
        if (peak := max(float(X.max()), -float(X.min()))) > _LARGEST_RAW:
            raise ValueError(f"A value of size {peak:g} is too large to use without preprocessing.")
        return np.ascontiguousarray(X, dtype=dtype)
    signals = np.empty(X.shape, dtype=dtype)
    for start in range(0, len(X), _BLOCK_ROWS):
        block = X[start : start + _BLOCK_ROWS].astype(np.float64)
        # Dividing by the peak first keeps the norm finite, and centres a flat row to exactly 0.
        block /= _or_one(np.abs(block).max(axis=1))
        if how == "center-normalize":
            block -= block.mean(axis=1, keepdims=True)
        block /= _or_one(np.sqrt(np.einsum("ij,ij->i", block, block)))
        signals[start : start + _BLOCK_ROWS] = block
    return signals


def _or_one(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 0, scales, 1.0)[:, None]


def needs_float64(X: np.ndarray) -> bool:
    """Whether float32 would blur how the values vary along some axis, as on a large offset."""
    if np.can_cast(X.dtype, np.float32) or np.array_equal(X.astype(np.float32), X, equal_nan=True):
        return False
    for axis in range(X.ndim):
        low, high = (end.reduce(X, axis).astype(np.float64) for end in (np.fmin, np.fmax))
        least = np.maximum(_ROUNDING * np.abs(high), np.finfo(np.float32).tiny / _ROUNDING)
        if ((low < high) & (high - low < least)).any():
            return True
    return False


def refuse_lost_in_float32(X: np.ndarray, how: str | None, remedy: str) -> None:
    """Raise ValueError if the rows of X, preprocessed `how`, differ too little for float32."""

    def exact(rows: np.ndarray) -> np.ndarray:
        return preprocess(rows, how, np.float64) if how else rows.astype(np.float64)

    first = exact(X[:1])
    sums, squares = np.zeros(X.shape[1]), 0.0
    for block in blocks(X):
        steps = exact(block) - first  # so that the squares do not cancel
        sums, squares = sums + steps.sum(axis=0), squares + np.vdot(steps, steps)
    spread = max(float(squares / len(X) - sums @ sums / len(X) ** 2), 0.0) ** 0.5
    norm = np.linalg.norm(first + sums / len(X))
    if 0 < norm + spread < _LEAST_NORM:
        raise ValueError(f"The samples are too small for float32. Scale them up, or {remedy}.")
    if _NO_SPREAD * norm < spread < _LEAST_SPREAD * norm:
        raise ValueError(
            f"The samples differ by only {spread / norm:.1g} of their size: they lie on an offset "
            f"so large that float32 would lose them. Subtract their mean, or {remedy}."
        )
