"""What is trained on, and how."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdlrepro.learning.model import Model, Penalties

_AUTO_PASSES = 50
_AUTO_STEPS = (300, 3000)
_AUTO_BATCH_ITERATIONS = 100


class Samples(NamedTuple):
    X: np.ndarray  # (n_samples, n_features) preprocessed signals
    y: np.ndarray  # (n_samples,) classes, numbered from 0


class Task(NamedTuple):
    """A classification problem."""

    train: Samples
    n_classes: int
    validation: Samples | None = None
    unlabelled: np.ndarray | None = None


@dataclass(frozen=True)
class Recipe:
    """How θ, and for SDL the dictionary too, are trained. See `SDLClassifier` for each field."""

    method: str
    model: str
    lambda2: float
    lambda0: float = 300.0
    mu: tuple[float, ...] = (1.0,)
    max_iter: int | None = None
    solver: str = "stochastic"
    init: str = "rec"
    rescale: bool = False
    learning_rate: float = 0.35
    batch_size: int = 128
    hard_fraction: float = 0.0

    @property
    def path(self) -> tuple[float, ...]:
        """The values of μ at which a model is kept."""
        return self.mu if self.method == "sdl-d" else (0.0,)

    def stages(self, n_samples: int) -> list[tuple[float, int]]:
        """Each μ with its number of iterations.

        The batch solver shares them equally. The stochastic one gives the last μ three quarters.
        """
        if self.max_iter is not None:
            total = self.max_iter
        elif self.solver == "batch":
            total = _AUTO_BATCH_ITERATIONS
        else:
            total = int(np.clip(_AUTO_PASSES * n_samples // self.batch_size, *_AUTO_STEPS))
        *early, last = self.path
        n_shares = len(self.path) if self.solver == "batch" else 4 * max(len(early), 1)
        share = max(total // n_shares, 1)
        return [(mu, share) for mu in early] + [(last, max(total - share * len(early), 1))]


@dataclass
class State:
    """What a solver changes as it goes. The γ rule may replace the penalties between steps."""

    model: Model
    penalties: Penalties
