"""Mini-batch steps on Eq. (8) or on the task-driven loss, with the codes solved afresh at each."""

from collections.abc import Iterator

import numpy as np

from sdlrepro.learning.adam import Adam
from sdlrepro.learning.dictionary import batches
from sdlrepro.learning.objective import add_ridge, supervised_loss
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, State, Task
from sdlrepro.learning.task_driven import task_driven_loss

_THETA_RATE = 0.06  # the step of θ's entries, relative to the step of a whole atom
_RESORT_EVERY = 8


def descend_stochastically(
    state: State, task: Task, settings: Settings, mu: float, n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Lower E at one μ. After each step, yield the batch's estimate of E per sample."""
    (X, y, importance), model = task.train, state.model
    loss_of = task_driven_loss if settings.solver == "task-driven" else supervised_loss
    # Away from μ = 1, easy samples carry the generative gradient and cannot be passed over.
    doubts, favours_doubts = np.ones(len(X)), settings.hard_fraction > 0 and mu == 1
    if favours_doubts:
        draws = _favouring_doubts(doubts, settings.batch_size, settings.hard_fraction, rng)
    else:
        draws = _uniformly(len(X), settings.batch_size, rng)

    adam = Adam(model)
    smoother = _root_of_covariance(task.train) if settings.smooth_steps else None
    for step, (rows, weights) in zip(range(n_steps), draws, strict=False):
        samples = Samples(X.take(rows, 0), y[rows], weights * importance[rows])
        value, gradient, fresh = loss_of(model, samples, state.penalties, mu)
        if favours_doubts:  # a sample that was hard stays in view for a few more visits
            doubts[rows] = np.maximum(fresh, np.where((old := doubts[rows]) < 1, old / 2, 0))
        value += add_ridge(model, gradient, state.penalties.lambda2)

        if smoother is not None:
            # Only the part along the sphere: the rest must not leak into the step.
            radial = np.vecdot(gradient.atoms, model.atoms)[:, None] * model.atoms
            gradient.atoms[...] = (gradient.atoms - radial) @ smoother

        rate = state.learning_rate * min(1.0, 2 * (1 - step / n_steps))
        adam.step(gradient, (rate / X.shape[1] ** 0.5, rate * _THETA_RATE, rate * _THETA_RATE))
        yield value / len(X)


def _root_of_covariance(samples: Samples) -> np.ndarray:
    """(n_features, n_features). Its scale is of no account, since Adam divides it out."""
    covariance = np.atleast_2d(np.cov(samples.X.T, aweights=samples.weights, bias=True))
    variances, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(np.maximum(variances, 0)) @ axes.T).astype(samples.X.dtype)


def _uniformly(
    n_samples: int, size: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for rows in batches(n_samples, size, rng):
        yield rows, np.full(len(rows), n_samples / len(rows))


def _favouring_doubts(
    doubts: np.ndarray, size: int, fraction: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Importance sampling: draw doubtful samples more often, and weigh them less to match."""
    while True:
        floored = doubts + 1e-9
        chances = fraction * floored / floored.sum() + (1 - fraction) / len(doubts)
        edges = np.cumsum(chances)[:-1]
        draws = np.searchsorted(edges, (np.arange(size) + rng.random((_RESORT_EVERY, size))) / size)
        yield from zip(draws, 1 / (size * chances[draws]), strict=True)
