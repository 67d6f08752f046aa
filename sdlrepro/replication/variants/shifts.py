"""Augmenting images with small translations."""

import math

import numpy as np

_DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))


def with_shifts(
    X: np.ndarray, y: np.ndarray, image_shape: tuple[int, ...] | None, radius: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Append copies moved up, down, left and right by each of 1 … `radius` pixels.

    X (n, n_features) and y (n,) give (1 + 4·radius)·n rows, where row i comes from row i mod n.
    Uncovered pixels take the image's own background, the median of its border.
    """
    if image_shape is None:
        raise ValueError("shifts need images, and these samples have no image shape")
    X, y = np.asarray(X), np.asarray(y)
    (height, width), n_features = image_shape[:2], math.prod(image_shape)
    if X.shape != (len(y), n_features):
        raise ValueError(f"X must have shape {(len(y), n_features)}, not {X.shape}")
    if not 0 <= radius < min(height, width):
        raise ValueError(f"radius must lie between 0 and {min(height, width) - 1}, not {radius}")

    images = X.reshape(-1, *image_shape)
    border = np.ones((height, width), bool)
    border[1:-1, 1:-1] = False
    offsets = [(0, 0)]
    offsets += [(s * down, s * right) for s in range(1, radius + 1) for down, right in _DIRECTIONS]
    shifted = np.empty((len(offsets), *images.shape), np.result_type(X, np.float32))
    shifted[:] = np.median(images[:, border], axis=1)[:, None, None]
    for copy, (down, right) in zip(shifted, offsets, strict=True):
        kept = images[:, _covered(-down, height), _covered(-right, width)]
        copy[:, _covered(down, height), _covered(right, width)] = kept
    return shifted.reshape(-1, n_features), np.tile(y, len(offsets))


def _covered(offset: int, length: int) -> slice:
    """The part of an axis that an image still covers after moving by `offset`."""
    return slice(max(offset, 0), length + min(offset, 0))
