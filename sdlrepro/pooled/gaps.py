"""What a gap does to a predicted number, found by cutting the same gap into training samples.

Held-out errors cannot tell: a gap may hide nothing, or the one band that holds the answer.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

_MOST_SAMPLES, _FEWEST_SAMPLES, _VALUES = 32, 8, 2**20  # fewer are kept if they have more values
_USUAL = 0.9  # so many training samples have at most the usual gaps
_RUN = 8  # steps, over which the density of gaps is taken


class GapTrial(NamedTuple):
    samples: np.ndarray  # (m, height, width, channels) float64
    often_missing: np.ndarray  # (height, width, channels) bool
    usual: np.ndarray  # (3,) the `_measures` of gaps for which the held-out errors answer

    @classmethod
    def of(cls, inputs: np.ndarray, order: np.ndarray, lengths_vary: bool) -> "GapTrial":
        """From the first training inputs in this order, and the most complete among them."""
        size = np.clip(_VALUES // inputs[0].size, _FEWEST_SAMPLES, _MOST_SAMPLES)
        drawn = inputs[order[: 4 * size]]
        gaps = _gaps(drawn, drawn.shape[2], lengths_vary)
        measures = _measures(gaps, often := gaps.mean(axis=0) > 1 - _USUAL)
        kept = np.argsort(measures[:, 0], kind="stable")[:size]
        return cls(drawn[kept].astype(float), often, np.quantile(measures, _USUAL, axis=0))

    def corrected(
        self,
        inputs: np.ndarray,
        values: np.ndarray,
        predict: Callable[[np.ndarray], np.ndarray],
        lengths_vary: bool,
    ) -> np.ndarray:
        """(n, 2·n_outputs): the `values`, and the standard error that its gaps add to each.

        For each unusual pattern of gaps, a line maps the predictions with it to those without.
        """
        gaps = _gaps(inputs, self.samples.shape[2], lengths_vary)
        values, errors = values.copy(), np.zeros_like(values)
        sharing: dict[bytes, list[int]] = {}
        is_unusual = (_measures(gaps, self.often_missing) > self.usual).any(axis=1)
        for row in np.flatnonzero(is_unusual).tolist():
            sharing.setdefault(gaps[row].tobytes(), []).append(row)
        whole, m = predict(self.samples) if sharing else values, len(self.samples)
        for rows in sharing.values():
            masked = predict(np.where(gaps[rows[0]], np.nan, self.samples))
            x, new = (own - masked.mean(axis=0) for own in (masked, values[rows]))
            y = whole - whole.mean(axis=0)
            squares = np.sum(x**2, axis=0) + 1e-12 * np.sum(y**2, axis=0) + 1e-300
            slopes = np.sum(x * y, axis=0) / squares
            values[rows] = whole.mean(axis=0) + slopes * new
            variances = np.sum((y - slopes * x) ** 2, axis=0) / max(m - 2, 1)
            errors[rows] = np.sqrt(variances * (1 + 1 / m + new**2 / squares))
        return np.hstack([values, errors])

    def quantile(self, coverage: float) -> float:
        """How many of those standard errors an error stays within, by Student's t."""
        return special.stdtrit(max(len(self.samples) - 2, 1), (1 + coverage) / 2)


def _measures(gaps: np.ndarray, often_missing: np.ndarray) -> np.ndarray:
    """(n, 3): all missing values, the most in `_RUN` steps, and the same at unusual places."""
    if not gaps.any():
        return np.zeros((len(gaps), 3))
    both = np.array([gaps, gaps & ~often_missing], np.uint8)
    in_a_run = ndimage.convolve1d(both, np.ones(_RUN), axis=3, mode="constant").max(axis=(2, 3, 4))
    return np.c_[gaps.sum(axis=(1, 2, 3)), in_a_run.T]


def _gaps(inputs: np.ndarray, width: int, lengths_vary: bool) -> np.ndarray:
    """Cut or filled up to a width. A missing end is a gap too, unless lengths vary."""
    gaps = np.ones((*inputs.shape[:2], width, inputs.shape[3]), bool)
    gaps[:, :, : inputs.shape[2]] = np.isnan(inputs[:, :, :width])
    if lengths_vary:
        is_blank = np.flip(gaps.all(axis=(1, 3), keepdims=True), 2)
        gaps &= ~np.logical_and.accumulate(is_blank, axis=2)[:, :, ::-1]
    return gaps
