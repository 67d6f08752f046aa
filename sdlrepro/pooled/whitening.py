"""Evening out the directions in which patches vary.

The channels of an image mostly rise and fall together, and so do neighbouring pixels. Atoms would
all go to brightness and coarse shape, and none to colour or fine detail.
"""

import numpy as np
from scipy import linalg

NO_WHITENING = np.zeros((0, 0), np.float32)
_MAX_VALUES = 1024  # of a patch; W has their square
_DAMPING = 0.1  # of the mean variance, is added to each direction's, so that noise stays small


def find_whitening(patches: np.ndarray) -> np.ndarray:
    """W ∝ (C + damping)^−½ for centred patches (n, n_values). It keeps their mean square."""
    if patches.shape[1] > _MAX_VALUES or not patches.any():
        return NO_WHITENING
    variances, axes = linalg.eigh((patches.T @ patches).astype(np.float64))
    squares = 1 / (variances + _DAMPING * variances.mean())
    gains = np.sqrt(squares * variances.sum() / (squares @ variances))
    return ((axes * gains) @ axes.T).astype(np.float32)


def is_whitening(matrix: np.ndarray) -> bool:
    """Whether `find_whitening` could have made it."""
    gains = np.linalg.eigvalsh(matrix.astype(np.float64))
    return np.allclose(matrix, matrix.T, atol=1e-4) and gains[0] > 1e-3 and gains[-1] < 1e3


def whiten(rows: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    return rows @ whitening if whitening.size else rows


def unwhiten(rows: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """The patterns of unit norm that whitening turns into multiples of these rows."""
    if not whitening.size:
        return rows
    patterns = np.linalg.solve(whitening, rows.T).T
    return patterns / np.linalg.norm(patterns, axis=1, keepdims=True).clip(1e-12)
