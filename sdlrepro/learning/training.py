"""Training whole classifiers. Recipes that are trained together share their REC start."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.committee import Committee, relabellings
from sdlrepro.learning.dictionary import gaussian_atoms, learn_dictionary
from sdlrepro.learning.logistic import blank_model, fit_logistic
from sdlrepro.learning.model import Model
from sdlrepro.learning.path import Waypoint, follow_path
from sdlrepro.learning.recipe import Recipe, Samples, Task


class Start(NamedTuple):
    """What all recipes of one training share."""

    n_components: int
    kappa: float
    rec_iter: int
    multiclass: str = "ovo"


class Trained(NamedTuple):
    """A classifier at one point of a recipe's path."""

    recipe: Recipe
    mu: float
    committee: Committee
    objectives: list[np.ndarray]  # for each model, E per sample at each iteration


@cache
def thread_pools() -> ThreadpoolController:
    """Finding the loaded BLAS libraries takes milliseconds, so it is done once."""
    return ThreadpoolController()


def in_threads(function: Callable, items: Iterable, n_jobs: int | None) -> Iterable:
    """Map in order. BLAS gets one thread for each task, so results do not depend on `n_jobs`."""
    with thread_pools().limit(limits=1):
        parallel = Parallel(n_jobs, require="sharedmem", return_as="generator")
        yield from parallel(delayed(function)(item) for item in items)


def train(
    task: Task,
    start: Start,
    recipes: Sequence[Recipe],
    seed: int,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[Trained]:
    """Train every recipe; the result lists each one's path in turn.

    A recipe's models depend on the seed, and not on which other recipes are trained beside it.
    """
    names = relabellings(start.multiclass, task.n_classes)

    def train_model(index: int) -> list[Waypoint]:
        return _train_model(_restrict(task, names[index]), start, recipes, [seed, index])

    running = in_threads(train_model, range(len(names)), n_jobs)
    by_model = list(tqdm(running, total=len(names), unit="model", disable=not verbose))
    points = [(recipe, mu) for recipe in recipes for mu in recipe.path]
    trained = []
    for (recipe, mu), waypoints in zip(points, zip(*by_model, strict=True), strict=True):
        models, lambda0s, objectives = map(list, zip(*waypoints, strict=True))
        scales = None if recipe.method == "rec" else np.array(lambda0s)
        committee = Committee(models, start.multiclass, task.n_classes, start.kappa, scales)
        trained.append(Trained(recipe, mu, committee, objectives))
    return trained


def error_rate(committee: Committee, samples: Samples) -> float:
    with thread_pools().limit(limits=1):
        return float(np.mean(committee.predict(samples.X) != samples.y))


def last_lowest(errors: Sequence[float]) -> int:
    """Where the error is lowest; a tie goes to the point furthest along the path."""
    return len(errors) - 1 - int(np.argmin(errors[::-1]))


def _restrict(task: Task, names: np.ndarray) -> Task:
    def relabel(samples: Samples) -> Samples:
        y = names[samples.y]
        return Samples(samples.X, y) if names.min() >= 0 else Samples(samples.X[y >= 0], y[y >= 0])

    validation = task.validation and relabel(task.validation)
    return Task(relabel(task.train), int(names.max()) + 1, validation, task.unlabelled)


def _train_model(
    task: Task, start: Start, recipes: Sequence[Recipe], seed: list[int]
) -> list[Waypoint]:
    (X, y), k, kappa = task.train, start.n_components, start.kappa

    def generator(stage: int) -> np.random.Generator:
        return np.random.default_rng([*seed, stage])

    @cache
    def dictionary() -> tuple[np.ndarray, np.ndarray]:
        signals = X if task.unlabelled is None else np.vstack([X, task.unlabelled])
        atoms = learn_dictionary(signals, k, kappa, start.rec_iter, generator(0))
        return atoms, lasso_codes(X, atoms, kappa)

    @cache
    def rec(bilinear: bool, lambda2: float) -> Model:
        atoms, codes = dictionary()
        return fit_logistic(atoms, X, codes, y, task.n_classes, bilinear, lambda2, generator(1))

    waypoints = []
    for recipe in recipes:
        bilinear = recipe.model == "bilinear"
        if recipe.method == "rec":
            waypoints.append(Waypoint(rec(bilinear, recipe.lambda2), np.nan, np.empty(0)))
            continue
        if recipe.init == "rec":
            first = rec(bilinear, recipe.lambda2)
        else:
            atoms = gaussian_atoms(k, X.shape[1], generator(0)).astype(X.dtype)
            first = blank_model(atoms, task.n_classes, bilinear)
        waypoints += follow_path(first, task, kappa, recipe, generator(2))
    return waypoints
