"""The continuation path in μ, and the γ rule that rescales λ₀ and λ₁ at its start."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.learning.batch import descend_by_blocks
from sdlrepro.learning.model import Model, supervised_scores
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.stochastic import descend_stochastically
from sdlrepro.learning.task import Samples, State, Task

_N_RESCALINGS = 10
_MAX_GAMMA = 2.0
_STOCHASTIC_STEPS_PER_RESCALING = 10


class Waypoint(NamedTuple):
    """The model at the end of one μ."""

    model: Model
    lambda0: float
    objective: np.ndarray  # E per sample at each iteration so far


def follow_path(
    state: State,
    task: Task,
    settings: Settings,
    rng: np.random.Generator,
    after_step: Callable[[], object] = lambda: None,
) -> list[Waypoint]:
    """Lower Eq. (8) for each μ in turn, each time from where the last one ended."""
    is_batch, least_lambda0 = settings.solver == "batch", state.penalties.lambda0
    descend = descend_by_blocks if is_batch else descend_stochastically
    period = 1 if is_batch else _STOCHASTIC_STEPS_PER_RESCALING
    held_out = task.held_out if task.held_out and len(task.held_out.y) else task.train
    objective: list[float] = []
    waypoints = []
    for mu, n_steps in settings.stages(len(task.train.X)):
        for value in descend(state, task, settings, mu, n_steps, rng):
            if not np.isfinite(value):
                raise ValueError(
                    "Training diverged. Raise kappa or lambda0, or normalise the signals."
                )
            stop_if_abandoned()
            after_step()
            objective.append(value)
            count, remainder = divmod(len(objective), period)
            if settings.rescale and remainder == 0 and count <= _N_RESCALINGS:
                # The paper starts small and grows. Overconfident costs must not undo that.
                lambda0 = max(best_gamma(state, held_out) * state.penalties.lambda0, least_lambda0)
                state.penalties = state.penalties._replace(lambda0=lambda0)
        waypoints.append(Waypoint(state.model.copy(), state.penalties.lambda0, np.array(objective)))
    if not is_batch and len(objective) * settings.batch_size < len(task.train.X):
        warn_unconverged(
            f"The {settings.solver} solver reached max_iter before it had seen every sample."
        )
    return waypoints


def best_gamma(state: State, samples: Samples) -> float:
    """argmin Σ C(γ·(S*₋y − S*y)) within [1/2, 2]: on separable samples it has no minimum."""
    scores = supervised_scores(state.model, samples.X, state.penalties)
    own = np.arange(len(scores)), samples.y
    search = optimize.minimize_scalar(
        lambda gamma: -log_softmax(gamma * scores, axis=1)[own] @ samples.weights,
        bounds=(1 / _MAX_GAMMA, _MAX_GAMMA),
        method="bounded",
    )
    return float(search.x)
