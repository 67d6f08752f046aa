"""Signals that are not normalised are trained on at unit norm, unless λ₂ is given.

The model is then the same in any unit. A given λ₂ weighs the bias against weights that have a unit,
so it is taken literally, and so are the signals.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdlrepro.learning.model import Model
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task

_LITERAL_NORMS = (1e-6, 1e8)  # training squares its gradients in float32


@dataclass(frozen=True)
class Unit:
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
