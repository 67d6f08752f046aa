"""Training whole classifiers. Candidates that are trained together share their REC start."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.committee import Committee, relabellings
from sdlrepro.learning.defaults import Strengths, choose_unit, measure_spread
from sdlrepro.learning.dictionary import learn_dictionary
from sdlrepro.learning.feasibility import check_feasible
from sdlrepro.learning.logistic import fit_logistic
from sdlrepro.learning.model import Model, Penalties
from sdlrepro.learning.path import Waypoint, follow_path
from sdlrepro.learning.random_start import random_start
from sdlrepro.learning.settings import Settings, count_models
from sdlrepro.learning.task import Samples, State, Task


class Trained(NamedTuple):
    """A classifier at one point of a candidate's path."""

    path: tuple[float, ...]  # the values of μ so far
    committee: Committee
    objectives: list[np.ndarray]  # for each model, E per sample at each iteration
    strengths: Strengths


Train = Callable[[Task, list[Settings]], list[list[Trained]]]  # `train`, with how it runs settled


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
    for settings in candidates:
        check_feasible(settings, task)
    spread, n_models = measure_spread(task.train), count_models(multiclass, task.n_classes)
    unit = choose_unit(candidates, spread.norm)
    task, scaled = unit.shrunk(task), list(map(unit.converted, candidates))
    strengths = {settings: spread.strengths(settings) for settings in scaled}
    stages = [s.stages(len(task.train.X)) for s in strengths if s.method != "rec"]
    n_steps = sum(n for stage in stages for _, n in stage) * (n_models == 1)

    def train_model(numbered: tuple[int, np.ndarray]) -> list[list[Waypoint]]:
        index, names = numbered
        after_step = bar.update if n_steps else lambda: None
        paths = _train_model(_restrict(task, names), strengths, [seed, index], after_step)
        return [paths[settings] for settings in scaled]

    def assemble(settings: Settings, end: int, waypoints: Iterable[Waypoint]) -> Trained:
        models, lambda0s, objectives = map(list, zip(*waypoints, strict=True))
        scales = None if settings.scores_lasso_codes else np.array(lambda0s) / unit.size**2
        models = list(map(unit.restored, models))
        committee = Committee(models, multiclass, task.n_classes, settings.kappa, scales)
        return Trained(settings.path[:end], committee, objectives, spread.strengths(settings))

    by_model, every_names = [], enumerate(relabellings(multiclass, task.n_classes))
    counted = "step" if n_steps else "model"
    with tqdm(total=n_steps or n_models, unit=counted, disable=not verbose) as bar:
        for paths in in_threads(train_model, every_names, n_jobs if n_models > 1 else 1):
            by_model.append(paths)
            bar.update(0 if n_steps else 1)
    return [
        [assemble(settings, end, point) for end, point in enumerate(zip(*paths, strict=True), 1)]
        for settings, *paths in zip(candidates, *by_model, strict=True)
    ]


def error_rate(committee: Committee, samples: Samples) -> float:
    with one_blas_thread():
        return float(np.average(committee.predict(samples.X) != samples.y, weights=samples.weights))


def _restrict(task: Task, names: np.ndarray) -> Task:
    def relabel(samples: Samples) -> Samples:
        renamed = samples._replace(y=names[samples.y])
        return renamed if names.min() >= 0 else renamed.take(renamed.y >= 0)

    held_out = task.held_out and relabel(task.held_out)
    return Task(relabel(task.train), int(names.max()) + 1, held_out)


def _train_model(
    task: Task,
    candidates: dict[Settings, Strengths],
    seed: list[int],
    after_step: Callable[[], object],
) -> dict[Settings, list[Waypoint]]:
    X, _, weights = task.train

    def generator(stage: int) -> np.random.Generator:
        return np.random.default_rng([*seed, stage])

    @cache
    def dictionary(k: int, kappa: float, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        atoms = learn_dictionary(X, k, kappa, n_steps, generator(0), weights / weights.mean())
        return atoms, lasso_codes(X, atoms, kappa)

    @cache
    def rec(k: int, kappa: float, n_steps: int, bilinear: bool, lambda2: float) -> Model:
        atoms, codes = dictionary(k, kappa, n_steps)
        problem = (task.train, codes, task.n_classes, bilinear, lambda2)
        return fit_logistic(atoms, *problem, generator(1))

    def follow(settings: Settings, strengths: Strengths) -> list[Waypoint]:
        k, bilinear = settings.n_components, settings.model == "bilinear"
        if settings.method == "rec" or settings.init == "rec":
            first = rec(k, settings.kappa, settings.rec_iter, bilinear, strengths.lambda2)
        else:
            first = random_start(task, settings, strengths.lambda2, generator(0))
        if settings.method == "rec":
            return [Waypoint(first, np.nan, np.empty(0))]
        penalties = Penalties(settings.kappa, strengths.lambda0, strengths.lambda2)
        state = State(first.copy(), penalties, strengths.learning_rate)
        return follow_path(state, task, settings, generator(2), after_step)

    return {settings: follow(settings, strengths) for settings, strengths in candidates.items()}
