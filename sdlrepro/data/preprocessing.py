"""Centring and normalising of signals."""

import numpy as np
from numpy.typing import DTypeLike

_LARGEST_RAW = 1e18  # its square must fit in float32
_BLOCK_ROWS = 4096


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
