"""The unit of a model's training samples: bringing new ones into it, and refusing those outside."""

import logging
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import FiniteFloat

log = logging.getLogger(__name__)

_DEPTHS = {"b1": 1, "u1": 255, "u2": 65535}
_WILD = 100  # times the usual distance from the median
_FAR_OUTSIDE = 4  # widths of the training range
_FAR_FAINTER = 8
_FEWEST_TO_BE_FAINT = 16  # fewer values may all be near zero by chance
_WHOLLY = 0.9  # of the samples
_ROUNDING = 2.0**-24 / 1e-4  # float32 must resolve a ten-thousandth of what varies


class Scale(NamedTuple):
    """What training samples were like, but for a few wild ones. Files store *counts*."""

    low: FiniteFloat
    high: FiniteFloat
    faint: FiniteFloat  # few samples of any class have a smaller peak, unless they are blank
    step: FiniteFloat = 0  # the value of one count; 0 if the samples are not counts
    depth: FiniteFloat = 0  # the most counts that their files can store; 0 if that is unknown

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> Self:
        """From samples (n, …), which may hold NaN, and their classes (n,)."""
        ends, classes = extremes(X), []
        known = ~np.isnan(ends[:, 0])
        for label in np.unique(y[known]):
            own = ends[known & (y == label)]
            classes.append(own[~_is_wild(np.abs(own - np.median(own)).max(axis=1))])
        peaks = [np.abs(own[own.any(axis=1)]).max(axis=1) for own in classes if own.any()]
        faint = min((np.quantile(own, 0.05, method="higher") for own in peaks), default=0)
        ends = np.concatenate(classes or [np.zeros((1, 2))])  # a channel may have no values
        return cls(float(ends.min()), float(ends.max()), float(faint), *counting(X))

    @property
    def white(self) -> float | None:
        """The least of the usual scales of pixels that holds the samples."""
        step = self.step or 1
        for counts in _DEPTHS.values():
            if self.low >= 0 and self.high <= 1.01 * counts * step:
                return min(counts, self.depth or counts) * step
        return None

    def of_pixel_count(self, depths: np.ndarray, peaks: np.ndarray) -> np.ndarray:
        """The value (n,) of one count, in pictures that can store `depths` and reach `peaks`.

        A picture of the training files' depth keeps its numbers. One of another depth keeps its
        look, unless only its numbers make sense: a mask of 0 and 1, or 8 bits in a file of 16.
        """
        if not (white := self.white):
            return np.full(len(peaks), self.step or 1)
        if not (step := self.step or float(white > 1)):
            return white / depths
        top = round(white / step)
        is_alike = ((depths == self.depth) & (top > 1)) | (np.minimum(depths, top) > 255)
        return np.where(is_alike | ((depths > top) & (peaks <= 2 * top)), step, white / depths)

    def check(self, source: object, ends: np.ndarray, names: Sequence[str], size: int) -> None:
        """Refuse samples that lie wholly on another scale, and warn by `names` of a few that do.

        `ends` are their `extremes`, and `size` counts their values.
        """
        margin, peaks = _FAR_OUTSIDE * (self.high - self.low), np.abs(ends).max(axis=1)
        is_off = (ends[:, 0] < self.low - margin) | (ends[:, 1] > self.high + margin)
        if size >= _FEWEST_TO_BE_FAINT:
            is_off |= (peaks > 0) & (peaks < self.faint / _FAR_FAINTER)
        if not is_off.any():
            return
        ranges = (
            f"from {_span(ends[is_off].min(), ends[is_off].max())}, but the training samples "
            f"from {_span(self.low, self.high)}"
        )
        if is_off.sum() >= _WHOLLY * np.sum(is_off | (peaks > 0)):
            raise ValueError(f"{source}: the values run {ranges}. Bring them to the same scale.")
        if names:
            log.warning(
                "Do not trust the label of %s, or any like it (%d in all): the values run %s.",
                *(names[int(is_off.argmax())], is_off.sum(), ranges),
            )


def extremes(X: np.ndarray) -> np.ndarray:
    """The least and the greatest value (n, 2) of each sample. NaN is passed over."""
    axes = tuple(range(1, X.ndim))
    return np.column_stack([np.fmin.reduce(X, axes), np.fmax.reduce(X, axes)]).astype(np.float64)


def counting(X: np.ndarray) -> tuple[float, float]:
    """`Scale.step` and `Scale.depth` of an array."""
    blocks = np.array_split(X, max(X.size // 2**18, 1))
    is_whole = X.dtype.kind != "f" or not any((np.floor(part) < part).any() for part in blocks)
    return float(is_whole), float(_DEPTHS.get(X.dtype.str[1:], 0))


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


def centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the values, without NaN and without wild ones."""
    if not len(values := values[~np.isnan(values)].astype(np.float64)):
        return 0, 1
    values = values[~_is_wild(np.abs(values - np.median(values)))]
    return float(values.mean()), float(values.std()) if np.ptp(values) else 1


def _is_wild(distances: np.ndarray) -> np.ndarray:
    """Such as the 9.97e36 that marks a missing value."""
    moved = distances[distances > 0]
    return distances > _WILD * (np.quantile(moved, 0.5, method="lower") if len(moved) else 0)


def _span(low: float, high: float) -> str:
    """With enough digits to tell the ends apart."""
    digits = next((n for n in range(5, 17) if f"{low:.{n - 2}g}" != f"{high:.{n - 2}g}"), 6)
    return f"{low:.{digits}g} to {high:.{digits}g}"
