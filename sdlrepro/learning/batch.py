"""The paper's solver, its Figure 2: code every sample, then lower Eq. (11) with the codes fixed."""

from collections.abc import Callable, Iterator

import numpy as np

from sdlrepro.coding.solvers import lasso_codes, warn_unconverged
from sdlrepro.learning.dictionary import project
from sdlrepro.learning.model import Model, code_labels
from sdlrepro.learning.objective import (
    add_ridge,
    data_loss,
    labels_to_code,
    reconstruction_loss,
    rescore,
)
from sdlrepro.learning.task import State, Task
from sdlrepro.settings import Settings

Objective = Callable[[Model], tuple[float, Model]]

_GRADIENT_STEPS = 3  # on each of D and θ, between two codings
_MAX_HALVINGS = 30
_TOLERANCE = 1e-5  # on E's relative change in one iteration


def descend_by_blocks(
    state: State, task: Task, settings: Settings, mu: float, n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Lower E at one μ. After each iteration, yield E per sample as it was at the coding step."""
    lengths, previous = [1e-3, 1e-3], np.inf
    for _ in range(n_steps):
        objective = _with_codes_fixed(state, task, mu)
        value, gradient = objective(state.model)
        energy = value
        for _ in range(_GRADIENT_STEPS):
            for block in range(2):
                state.model, value, gradient, lengths[block] = _projected_step(
                    objective, state.model, value, gradient, block == 0, 2 * lengths[block]
                )
        yield energy / len(task.train.X)
        if abs(previous - energy) <= _TOLERANCE * abs(energy):
            return
        previous = energy
    if mu == settings.path[-1]:
        warn_unconverged("The batch solver reached max_iter while E was still changing.")


def _with_codes_fixed(state: State, task: Task, mu: float) -> Objective:
    """The supervised coding step (10), and the function that it leaves to minimise, Eq. (11)."""
    (X, y, weights), penalties, unlabelled = task.train, state.penalties, task.unlabelled
    labels = labels_to_code(y, mu)
    codes = code_labels(state.model, X, penalties, labels).codes
    if unlabelled is not None:
        free_codes = lasso_codes(unlabelled, state.model.atoms, penalties.kappa)

    def objective(model: Model) -> tuple[float, Model]:
        solved = rescore(model, X, codes, labels, penalties)
        value, gradient, _ = data_loss(model, X, y, solved, penalties.lambda0, mu, weights)
        value += add_ridge(model, gradient, penalties.lambda2)
        if unlabelled is not None:
            weight = (1 - mu) * penalties.lambda0
            cost, by_atoms = reconstruction_loss(
                model.atoms, unlabelled, penalties.kappa, free_codes
            )
            value += weight * cost
            gradient.atoms[...] += weight * by_atoms
        return value, gradient

    return objective


def _projected_step(
    objective: Objective, model: Model, value: float, gradient: Model, on_atoms: bool, length: float
) -> tuple[Model, float, Model, float]:
    """One backtracking step on D or on θ, whose scales differ too much to share a length."""
    for trial_length in length / 2.0 ** np.arange(_MAX_HALVINGS):
        trial = model.copy()
        for block in [0] if on_atoms else [1, 2]:
            trial[block][...] -= trial_length * gradient[block]
        project(trial.atoms)
        moved = sum(float(np.sum((new - old) ** 2)) for new, old in zip(trial, model, strict=True))
        if moved == 0:
            break
        trial_value, trial_gradient = objective(trial)
        if trial_value <= value - 0.25 * moved / trial_length:
            return trial, trial_value, trial_gradient, float(trial_length)
    return model, value, gradient, length / 2
