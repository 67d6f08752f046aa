"""Augmenting images with small translations."""

import numpy as np

_DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))


def with_shifts(
    X: np.ndarray, y: np.ndarray, image_shape: tuple[int, int] | None, radius: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Append copies moved up, down, left and right by each of 1 … `radius` pixels.

    X (n, height·width) and y (n,) give (1 + 4·radius)·n rows, where row i comes from row i mod n.
    Uncovered pixels take the image's own background, the median of its border.
    """
    if image_shape is None:
        raise ValueError("shifts need images, and these samples have no image shape")
    X, y = np.asarray(X), np.asarray(y)
    height, width = image_shape
    if X.shape != (len(y), height * width):
        raise ValueError(f"X must have shape {(len(y), height * width)}, not {X.shape}")
    if not 0 <= radius < min(image_shape):
        raise ValueError(f"radius must lie between 0 and {min(image_shape) - 1}, not {radius}")

    images = X.reshape(-1, height, width)
    border = np.ones(image_shape, bool)
    border[1:-1, 1:-1] = False
    offsets = [(0, 0)]
    offsets += [(s * down, s * right) for s in range(1, radius + 1) for down, right in _DIRECTIONS]
    shifted = np.empty((len(offsets), *images.shape), np.result_type(X, np.float32))
    shifted[:] = np.median(images[:, border], axis=1)[:, None, None]
    for copy, (down, right) in zip(shifted, offsets, strict=True):
        kept = images[:, _covered(-down, height), _covered(-right, width)]
        copy[:, _covered(down, height), _covered(right, width)] = kept
    return shifted.reshape(-1, height * width), np.tile(y, len(offsets))


def _covered(offset: int, length: int) -> slice:
    """The part of an axis that an image still covers after moving by `offset`."""
    return slice(max(offset, 0), length + min(offset, 0))
