"""Choosing λ₂, λ₀ and μ of a dictionary method on validation data."""

import logging
from typing import NamedTuple

from sklearn.model_selection import ParameterGrid

from sdlrepro.learning.committee import Committee
from sdlrepro.learning.task import Samples, Task
from sdlrepro.learning.training import error_rate, train
from sdlrepro.settings import Settings
from sdlrepro.values import Grid, Options

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    """One choice, at one point of its path."""

    choice: Options  # the arguments that were searched
    error: float
    committee: Committee


def validate(
    training: Samples, validation: Samples, settings: Settings, grid: Grid, seed: int
) -> list[Candidate]:
    """Train each combination of `grid` on top of `settings`, and score it at each μ of its path.

    Training never sees `validation`, so the γ rule cannot fit it.
    """
    choices, task = list(ParameterGrid(grid)), Task(training, int(training.y.max()) + 1)
    paths = train(task, list(map(settings.updated, choices)), seed, verbose=True)
    candidates = []
    for searched, path in zip(choices, paths, strict=True):
        for point in path:
            choice = searched | ({"mu": list(point.path)} if settings.method == "sdl-d" else {})
            error = 100 * error_rate(point.committee, validation)
            log.info("%s: %.2f%% on validation", choice, error)
            candidates.append(Candidate(choice, error, point.committee))
    return candidates
