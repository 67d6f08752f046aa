"""Choosing λ₂, λ₀ and μ on validation data."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from sdlrepro.learning.committee import Committee
from sdlrepro.learning.recipe import Recipe, Task
from sdlrepro.learning.training import Start, error_rate, last_lowest, train
from sdlrepro.records import METHODS, Record

log = logging.getLogger(__name__)


class Trial(NamedTuple):
    """One candidate, at one point of its path."""

    choice: Record  # the estimator's arguments that were searched
    error: float
    committee: Committee


def make_recipe(method: str, options: Record) -> Recipe:
    path: Record = {"mu": tuple(options.get("mu", [1.0]))}
    return Recipe(**METHODS[method] | options | path)


def try_candidates(
    task: Task, start: Start, method: str, options: Record, grid: Record, seed: int
) -> list[Trial]:
    """Validate each combination of `grid` on top of `options`, at each μ of its path."""
    assert task.validation is not None
    choices = list(ParameterGrid(grid))
    recipes = [make_recipe(method, options | choice) for choice in choices]
    points = [
        choice | ({"mu": list(recipe.path[:end])} if recipe.method == "sdl-d" else {})
        for choice, recipe in zip(choices, recipes, strict=True)
        for end in range(1, len(recipe.path) + 1)
    ]
    trials = []
    for choice, trained in zip(
        points, train(task, start, recipes, seed, verbose=True), strict=True
    ):
        error = 100 * error_rate(trained.committee, task.validation)
        log.info("%s %s: %.2f%% on validation", method, choice, error)
        trials.append(Trial(choice, error, trained.committee))
    return trials


def best_trial(trials: list[Trial]) -> Trial:
    return trials[last_lowest([trial.error for trial in trials])]


def tune(
    tasks: Iterable[Task], start: Start, method: str, options: Record, grid: Record, seed: int
) -> Record:
    """The choice of least mean error over the tasks, and every trial."""
    errors = []
    for task in tasks:
        trials = try_candidates(task, start, method, options, grid, seed)
        errors.append([trial.error for trial in trials])
    means = np.mean(errors, axis=0).round(9).tolist()
    return {
        "best": trials[last_lowest(means)].choice,
        "trials": [t.choice | {"error": mean} for t, mean in zip(trials, means, strict=True)],
    }
