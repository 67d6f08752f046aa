"""Training whole classifiers. Candidates that are trained together share their REC start."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.committee import Committee, relabellings
from sdlrepro.learning.dictionary import gaussian_atoms, learn_dictionary
from sdlrepro.learning.logistic import blank_model, fit_logistic
from sdlrepro.learning.model import Model
from sdlrepro.learning.path import Waypoint, follow_path
from sdlrepro.learning.task import Samples, Task
from sdlrepro.settings import Settings
from sdlrepro.threads import in_threads, one_blas_thread


class Trained(NamedTuple):
    """A classifier at one point of a candidate's path."""

    path: tuple[float, ...]  # the values of μ so far
    committee: Committee
    objectives: list[np.ndarray]  # for each model, E per sample at each iteration


def train(
    task: Task,
    candidates: Sequence[Settings],
    seed: int,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[list[Trained]]:
    """Train each candidate, and return its classifier at each point of its path.

    The candidates have one multiclass form. A candidate's models depend on the seed, and not on
    which others are trained beside it.
    """
    [multiclass] = {settings.multiclass for settings in candidates}
    names = relabellings(multiclass, task.n_classes)

    def train_model(index: int) -> list[list[Waypoint]]:
        return _train_model(_restrict(task, names[index]), candidates, [seed, index])

    def assemble(settings: Settings, end: int, waypoints: Iterable[Waypoint]) -> Trained:
        models, lambda0s, objectives = map(list, zip(*waypoints, strict=True))
        scales = None if settings.method == "rec" else np.array(lambda0s)
        committee = Committee(models, multiclass, task.n_classes, settings.kappa, scales)
        return Trained(settings.path[:end], committee, objectives)

    running = in_threads(train_model, range(len(names)), n_jobs)
    by_model = list(tqdm(running, total=len(names), unit="model", disable=not verbose))
    return [
        [assemble(settings, end, point) for end, point in enumerate(zip(*paths, strict=True), 1)]
        for settings, *paths in zip(candidates, *by_model, strict=True)
    ]


def error_rate(committee: Committee, samples: Samples) -> float:
    with one_blas_thread():
        return float(np.mean(committee.predict(samples.X) != samples.y))


def last_lowest(errors: Sequence[float]) -> int:
    """Where the error is lowest; a tie goes to the point furthest along the path."""
    return len(errors) - 1 - int(np.argmin(errors[::-1]))


def _restrict(task: Task, names: np.ndarray) -> Task:
    def relabel(samples: Samples) -> Samples:
        y = names[samples.y]
        return Samples(samples.X, y) if names.min() >= 0 else Samples(samples.X[y >= 0], y[y >= 0])

    held_out = task.held_out and relabel(task.held_out)
    return Task(relabel(task.train), int(names.max()) + 1, held_out, task.unlabelled)


def _train_model(
    task: Task, candidates: Sequence[Settings], seed: list[int]
) -> list[list[Waypoint]]:
    X, y = task.train

    def generator(stage: int) -> np.random.Generator:
        return np.random.default_rng([*seed, stage])

    @cache
    def dictionary(k: int, kappa: float, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        signals = X if task.unlabelled is None else np.vstack([X, task.unlabelled])
        atoms = learn_dictionary(signals, k, kappa, n_steps, generator(0))
        return atoms, lasso_codes(X, atoms, kappa)

    @cache
    def rec(k: int, kappa: float, n_steps: int, bilinear: bool, lambda2: float) -> Model:
        atoms, codes = dictionary(k, kappa, n_steps)
        return fit_logistic(atoms, X, codes, y, task.n_classes, bilinear, lambda2, generator(1))

    def follow(settings: Settings) -> list[Waypoint]:
        k, bilinear = settings.n_components, settings.model == "bilinear"
        if settings.method == "rec" or settings.init == "rec":
            first = rec(k, settings.kappa, settings.rec_iter, bilinear, settings.lambda2)
        else:
            atoms = gaussian_atoms(k, X.shape[1], generator(0)).astype(X.dtype)
            first = blank_model(atoms, task.n_classes, bilinear)
        if settings.method == "rec":
            return [Waypoint(first, np.nan, np.empty(0))]
        return follow_path(first, task, settings, generator(2))

    return list(map(follow, candidates))
