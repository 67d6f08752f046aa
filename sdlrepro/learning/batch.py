"""The paper's solver, its Figure 2: code every sample, then lower Eq. (11) with the codes fixed."""

from collections.abc import Callable, Iterator

import numpy as np

from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.learning.dictionary import project
from sdlrepro.learning.fixed_codes import FixedCodes, Point
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import State, Task

Blocks = dict[str, np.ndarray]  # some fields of a `Model`
Gradient = Callable[[Point], Blocks]

# Steps between two codings. Eq. (11) describes E only nearby, so they are few and cautious. But
# the bilinear θ is so badly conditioned that it needs many long ones to move at all.
_CAUTIOUS_STEPS, _LONG_STEPS = 3, 15
_CAUTIOUS_DECREASE, _LONG_DECREASE = 0.25, 1e-4  # the share of its promise that a step must keep
_MAX_HALVINGS = 30
_TOLERANCE = 1e-5  # on E's relative change in one iteration


def descend_by_blocks(
    state: State, task: Task, settings: Settings, mu: float, n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Lower E at one μ. After each iteration, yield E per sample as it was at the coding step."""
    # The scales of D and θ differ too much to share a step length.
    atom_length, theta_length, previous = 1e-3, 1e-3, np.inf
    update_theta = _in_long_steps if state.model.is_bilinear else _cautiously
    for _ in range(n_steps):
        objective = FixedCodes(state.model, state.penalties, task, mu)
        start = objective.at(state.model)
        point, atom_length = _cautiously(objective, objective.by_atoms, start, atom_length)
        point, theta_length = update_theta(objective, objective.by_theta, point, theta_length)
        state.model = point.model
        yield start.energy / len(task.train.X)
        if abs(previous - start.energy) <= _TOLERANCE * abs(start.energy):
            return
        previous = start.energy
    if mu == settings.path[-1]:
        warn_unconverged("The batch solver reached max_iter while E was still changing.")


def _cautiously(
    objective: FixedCodes, by: Gradient, point: Point, length: float
) -> tuple[Point, float]:
    """Projected gradient descent, with each step at most twice as long as the last."""
    for _ in range(_CAUTIOUS_STEPS):
        if not (found := _backtrack(objective, point, by(point), 2 * length, _CAUTIOUS_DECREASE)):
            break
        point, _, length = found
    return point, length


def _in_long_steps(
    objective: FixedCodes, by: Gradient, point: Point, length: float
) -> tuple[Point, float]:
    """Gradient descent with the step lengths of Barzilai and Borwein."""
    move: Blocks = {}
    gradient: Blocks = {}
    for _ in range(_LONG_STEPS):
        earlier, gradient = gradient, by(point)
        if move:
            curvature = _dot(move, gradient) - _dot(move, earlier)
            length = _dot(move, move) / curvature if curvature > 0 else 2 * length
        if not (found := _backtrack(objective, point, gradient, length, _LONG_DECREASE)):
            break
        point, move, length = found
    return point, length


def _backtrack(
    objective: FixedCodes, point: Point, gradient: Blocks, length: float, share: float
) -> tuple[Point, Blocks, float] | None:
    """Halve the length until E falls. Return the point, the move that led there, and the length."""
    for _ in range(_MAX_HALVINGS):
        blocks = {name: getattr(point.model, name) - length * by for name, by in gradient.items()}
        if "atoms" in blocks:
            project(blocks["atoms"])
        move = {name: block - getattr(point.model, name) for name, block in blocks.items()}
        if not (distance := _dot(move, move)):
            break
        trial = objective.at(point.model._replace(**blocks), near=point)
        if trial.energy <= point.energy - share * distance / length:
            return trial, move, length
        length /= 2
    return None


def _dot(first: Blocks, second: Blocks) -> float:
    return sum(float(np.vdot(block, second[name])) for name, block in first.items())
