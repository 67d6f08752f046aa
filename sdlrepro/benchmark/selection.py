"""Choosing λ₂, λ₀ and μ of a dictionary method on validation data."""

import logging
from typing import NamedTuple

from sdlrepro._base.values import Grid, Options, every_choice
from sdlrepro.benchmark.records import central_best
from sdlrepro.learning.defaults import measure_spread
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task
from sdlrepro.learning.training import Trained, error_rate, train

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    """One choice, at one point of its path."""

    choice: Options  # the arguments that were searched
    error: float
    trained: Trained


def validate(
    training: Samples, validation: Samples, settings: Settings, choices: list[Options], seed: int
) -> list[Candidate]:
    """Train each of the choices on top of `settings`, and score it at each μ of its path.

    Training never sees `validation`, so the γ rule cannot fit it.
    """
    task = Task(training, int(training.y.max()) + 1)
    paths = train(task, list(map(settings.updated, choices)), seed, verbose=True)
    candidates = []
    for searched, path in zip(choices, paths, strict=True):
        for point in path:
            has_path = searched.get("method", settings.method) == "sdl-d"
            choice = searched | ({"mu": list(point.path)} if has_path else {})
            error = 100 * error_rate(point.committee, validation)
            log.info("%s: %.2f%% on validation", choice, error)
            candidates.append(Candidate(choice, error, point))
    return candidates


def best_of(candidates: list[Candidate]) -> Candidate:
    """A tie goes to the inside of the grid, and then to the end of the path."""
    choices, errors, _ = zip(*candidates, strict=True)
    return candidates[central_best(choices, errors, last=True)]


def spelled_out(grid: Grid, training: Samples) -> list[Options]:
    """Every choice of the grid, with the value that suits these samples in place of each None."""
    usual = measure_spread(training).strengths(Settings())._asdict()
    return every_choice(
        {
            key: list(dict.fromkeys(usual[key] if value is None else value for value in values))
            for key, values in grid.items()
        }
    )
