"""λ₀, λ₂ and the learning rate, where the user leaves them to the data.

The usual values suit signals that vary as much as digits do. Spectra and rows of tables lie much
closer together. An atom must then move less, the weights must grow more, and the classifier's pull
on a code must be weaker, or it drowns the differences between the signals.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples

_SPREAD_OF_DIGITS = 0.7
_LEAST_CLOSENESS = 1e-3  # training is in float32


class Strengths(NamedTuple):
    lambda0: float
    lambda2: float
    learning_rate: float


class Spread(NamedTuple):
    norm: float  # the root mean square of ‖x‖; 1 if all signals are blank
    closeness: float  # c: 1 for signals as varied as digits or more, and less for closer ones

    def strengths(self, settings: Settings) -> Strengths:
        c = self.closeness
        return Strengths(
            settings.lambda0 or _rounded(300 / c**2),
            settings.lambda2 or _rounded(0.03 * c**2),
            settings.learning_rate or _rounded(0.35 * c**1.5),
        )


def measure_spread(samples: Samples) -> Spread:
    X, shares = samples.X, samples.weights / samples.weights.sum()
    energy = np.einsum("ij,ij->i", X, X, dtype=np.float64) @ shares
    if energy == 0:
        return Spread(1.0, 1.0)
    mean = np.einsum("i,ij->j", shares, X, dtype=np.float64)
    spread = np.sqrt(max(1 - mean @ mean / energy, 0))
    closeness = np.clip(spread / _SPREAD_OF_DIGITS, _LEAST_CLOSENESS, 1)
    return Spread(float(np.sqrt(energy)), float(closeness))


def _rounded(value: float) -> float:
    """To three digits, so that it can be read in a table and typed again."""
    return float(f"{value:.3g}")
