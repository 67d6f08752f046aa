"""The range of a model's training samples, and the checks of models that depend on it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np
from pydantic import FiniteFloat

MISSING_SIZE = 1e30  # no measurement is so large, so such a value marks a missing one
PIXEL_DEPTHS = {"b1": 1, "u1": 255, "u2": 65535}  # the count that is white, by NumPy's type
_FAR_OUTSIDE = 4  # widths of the training range
_FAR_FAINTER = 8
_FEWEST_TO_BE_FAINT = 16  # fewer values may all be near zero by chance
_LOUD_GAP = 100  # from about here on, one sample outweighs hundreds of others
_FEW = 3  # samples
_BLOCK_VALUES = 2**18


class Scale(NamedTuple):
    """What the training samples were like. Image files store *counts*."""

    low: FiniteFloat
    high: FiniteFloat
    faint: FiniteFloat = 0  # no sample had a smaller peak, unless it was blank
    step: FiniteFloat = 0  # the value of one count; 0 if the samples are not counts
    depth: FiniteFloat = 0  # the most counts that their files can store; 0 if that is unknown

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        """From samples (n, …), which may hold NaN and differ in length."""
        ends = _extremes(X)
        is_empty = np.isnan(ends[:, 0])  # as a lost channel is
        ends = np.zeros((1, 2)) if is_empty.all() else ends[~is_empty]
        peaks = np.abs(ends).max(axis=1)
        faint = peaks[peaks > 0].min() if peaks.any() else 0
        is_whole = not any(x.dtype.kind == "f" and (np.floor(x) < x).any() for x in blocks(X))
        depth = PIXEL_DEPTHS.get(X.dtype.str[1:], 0)
        return cls(*map(float, (ends.min(), ends.max(), faint, is_whole, depth)))

    @property
    def white(self) -> float | None:
        """The least of the usual scales of pixels that holds the samples."""
        step = self.step or 1
        for counts in PIXEL_DEPTHS.values():
            if self.low >= 0 and self.high <= 1.01 * counts * step:
                return min(counts, self.depth or counts) * step
        return None

    def of_pixel_count(self, depth: float, peaks: np.ndarray) -> np.ndarray:
        """The value (n,) of one count, in pictures that can store `depth` and reach `peaks`.

        A picture of the training files' depth keeps its numbers. One of another depth keeps its
        look, unless only its numbers make sense: a mask of 0 and 1, or 8 bits in a file of 16.
        """
        if not (white := self.white):
            return np.full(len(peaks), self.step or 1)
        if not (step := self.step or float(white > 1)):
            return np.full(len(peaks), white / depth)
        top = round(white / step)
        is_alike = (depth == self.depth and top > 1) or min(depth, top) > 255
        return np.where(is_alike | ((depth > top) & (peaks <= 2 * top)), step, white / depth)

    def check(
        self, X: np.ndarray, name_of: Callable[[int], str] = "X[{}]".format, part: str = ""
    ) -> None:
        """Refuse the first of the samples (n, …) that is on another scale. Each is judged alone."""
        ends, margin = _extremes(X), _FAR_OUTSIDE * (self.high - self.low)
        is_off = (ends[:, 0] < self.low - margin) | (ends[:, 1] > self.high + margin)
        peaks, is_long = np.abs(ends).max(axis=1), [x.size >= _FEWEST_TO_BE_FAINT for x in X]
        is_off |= (peaks > 0) & (peaks < self.faint / _FAR_FAINTER) & is_long
        if is_off.any():
            raise ValueError(
                f"{name_of(row := int(is_off.argmax()))}{part} runs from {_span(*ends[row])}, but "
                f"the training samples from {_span(self.low, self.high)}. This model depends on "
                "the scale: bring the sample to the same unit, or leave it out."
            )


def refuse_missing(X: np.ndarray, name: str = "X") -> None:
    """For a model that takes no gaps. X is (n_samples, n_features)."""
    if X.dtype.kind == "f" and max(float(X.max()), -float(X.min())) >= MISSING_SIZE:
        place = np.argwhere(np.abs(X.astype(np.float64)) >= MISSING_SIZE)[0].tolist()
        raise ValueError(
            f"{name}{place} is {X[tuple(place)]:.3g}, which marks a missing value. Replace it, or "
            "leave that sample out."
        )


def refuse_loud_samples(X: np.ndarray) -> None:
    """For a fit that does not normalise: a few rows, or one repeated value, may drown the rest."""
    peaks = np.abs(_extremes(X)).max(axis=1)
    loudest = np.sort(peaks[peaks > 0])[::-1]
    for n_loud in np.flatnonzero(loudest[:-1] / _LOUD_GAP >= loudest[1:]) + 1:
        if n_loud <= min(_FEW, len(loudest) // 4) or loudest[0] == loudest[n_loud - 1]:
            raise ValueError(
                f"X[{peaks.argmax()}] reaches {loudest[0]:.3g} in size, and ordinary samples only "
                f"{loudest[n_loud]:.3g}, so it would drown them. If it marks a missing value or is "
                "in another unit, mend it or leave it out. Otherwise normalise the samples."
            )


def blocks(X: np.ndarray) -> Iterator[np.ndarray]:
    """A few samples at a time, which bounds the memory of work on them."""
    if X[:1].dtype == object:
        return (sample[None] for sample in X)
    n_rows = max(_BLOCK_VALUES // X[0].size, 1)
    return (X[first : first + n_rows] for first in range(0, len(X), n_rows))


def _extremes(X: np.ndarray) -> np.ndarray:
    """The least and the greatest value (n, 2) of each sample. NaN is passed over."""
    rows = (block.reshape(len(block), -1) for block in blocks(X))
    return np.vstack([np.c_[np.fmin.reduce(x, 1), np.fmax.reduce(x, 1)] for x in rows], dtype=float)


def _span(low: float, high: float) -> str:
    """With enough digits to tell the ends apart."""
    digits = next((n for n in range(5, 17) if f"{low:.{n - 2}g}" != f"{high:.{n - 2}g}"), 6)
    return f"{low:.{digits}g} to {high:.{digits}g}"
