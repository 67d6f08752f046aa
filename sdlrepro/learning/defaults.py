"""λ₀, λ₂, the learning rate and the unit, where the user leaves them to the data.

The usual values suit signals that vary as much as digits do. Spectra and rows of tables lie much
closer together. An atom must then move less, the weights must grow more, and the classifier's pull
on a code must be weaker, or it drowns the differences between the signals.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdlrepro.learning.model import Model
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task

_SPREAD_OF_DIGITS = 0.7
_LEAST_CLOSENESS = 1e-3  # training is in float32
_LITERAL_NORMS = (1e-6, 1e8)  # training squares its gradients in float32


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


class Unit(NamedTuple):
    """Signals that are not normalised are trained on at unit norm, so that any unit suits them.

    But a given λ₂ weighs the bias against weights that have a unit, so then they stay as they are.
    """

    size: float

    def shrunk(self, task: Task) -> Task:
        def scaled(samples: Samples) -> Samples:
            return samples._replace(X=samples.X / samples.X.dtype.type(self.size))

        if self.size == 1:
            return task
        held_out = task.held_out and scaled(task.held_out)
        return Task(scaled(task.train), task.n_classes, held_out)

    def converted(self, settings: Settings) -> Settings:
        lambda0 = settings.lambda0 and settings.lambda0 * self.size**2
        return settings.updated({"kappa": settings.kappa / self.size, "lambda0": lambda0})

    def restored(self, model: Model) -> Model:
        """The same scores from signals in their own unit."""
        if self.size == 1:
            return model
        divisor = self.size**2 if model.is_bilinear else self.size
        return model._replace(weights=model.weights.astype(np.float64) / divisor)


def choose_unit(candidates: Sequence[Settings], norm: float) -> Unit:
    """For signals whose typical norm is `norm`."""
    if all(s.preprocess is None and s.lambda2 is None for s in candidates):
        return Unit(1.0 if abs(norm - 1) < 1e-3 else norm)
    if not _LITERAL_NORMS[0] < norm < _LITERAL_NORMS[1]:
        raise ValueError(
            f"Signals of norm {norm:.2g} are too {'large' if norm > 1 else 'small'} to use with a "
            "given lambda2. Leave it at None, or preprocess them."
        )
    return Unit(1.0)
