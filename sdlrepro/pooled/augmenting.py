"""More training images, made by mirroring and shifting the given ones."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from sdlrepro.learning.task import Samples
from sdlrepro.pooled.geometry import Shape

Change = Literal["mirror", "shift"]

_SHIFTS_IN_A_SIDE = 32


def augmented(
    samples: Samples, groups: np.ndarray, changes: Collection[Change]
) -> tuple[Samples, np.ndarray]:
    """Add changed copies of the labelled images (n, height, width, channels).

    A copy is in its original's group, so that no validation parts them.
    """
    if Shape(*samples.X.shape[1:]).is_series:
        raise ValueError("augment is for images, but X holds series.")
    labelled = np.flatnonzero(samples.y >= 0) if samples.y.ndim == 1 else np.arange(len(groups))
    views = [samples.X[labelled]]
    if "mirror" in changes:
        views.append(views[0][:, :, ::-1])
    if "shift" in changes:
        views += [moved for images in views for moved in _shifted(images)]
    rows = np.r_[np.arange(len(groups)), np.tile(labelled, len(views) - 1)]
    inputs = np.concatenate([samples.X, *views[1:]])
    return Samples(inputs, samples.y[rows], samples.weights[rows]), groups[rows]


def _shifted(images: np.ndarray) -> list[np.ndarray]:
    """Moved up, down, left and right. The border's pixels are repeated to fill the gap."""
    moved = []
    for axis, side in enumerate(images.shape[1:3], start=1):
        step = max(side // _SHIFTS_IN_A_SIDE, 1)
        moved += [images.take(np.arange(side) + by, axis, mode="clip") for by in (step, -step)]
    return moved
