"""Adam with one second moment for each block, and with the atoms kept on the unit sphere."""

from collections.abc import Sequence

import numpy as np

from sdlrepro.coding.compiler import kernel

_MOMENTUM_DECAY = 0.9
_POWER_DECAY = 0.99


class Adam:
    """Steps `model` in place. A block's step has the size of its rate, in root mean square.

    The first `n_on_sphere` blocks are dictionaries.
    """

    def __init__(self, model: Sequence[np.ndarray], n_on_sphere: int = 1) -> None:
        self._blocks = [_as_rows(block) for block in model]
        self._momenta = [np.zeros_like(block) for block in self._blocks]
        self._powers = [0.0] * len(model)
        self._n_steps, self._n_on_sphere = 0, n_on_sphere

    def step(self, gradient: Sequence[np.ndarray], rates: Sequence[float]) -> None:
        """Take one step; the gradient is overwritten."""
        self._n_steps += 1
        momentum_mass = 1 - _MOMENTUM_DECAY**self._n_steps
        power_mass = 1 - _POWER_DECAY**self._n_steps
        for i, block in enumerate(self._blocks):
            self._powers[i] = _step_block(
                block,
                _as_rows(gradient[i]),
                self._momenta[i],
                self._powers[i],
                rates[i] * power_mass**0.5 / momentum_mass,
                i < self._n_on_sphere,
            )


def _as_rows(block: np.ndarray) -> np.ndarray:
    return block.reshape(-1, block.shape[-1])


@kernel
def _step_block(
    block: np.ndarray,
    gradient: np.ndarray,
    momentum: np.ndarray,
    power: float,
    rate: float,
    on_sphere: bool,
) -> float:
    """The whole update in two passes over the block. Return the new second moment."""
    real = block.dtype.type
    squared_norm = 0.0
    for row in range(len(block)):
        point, slope, velocity = block[row], gradient[row], momentum[row]
        radial = squares = real(0)
        if on_sphere:
            for j in range(len(point)):
                radial += slope[j] * point[j]
        for j in range(len(point)):
            tangent = slope[j] - radial * point[j]
            squares += tangent * tangent
            velocity[j] = real(_MOMENTUM_DECAY) * velocity[j] + real(1 - _MOMENTUM_DECAY) * tangent
        squared_norm += squares
    power = _POWER_DECAY * power + (1 - _POWER_DECAY) * squared_norm / block.size

    length = real(rate / (np.sqrt(power) + 1e-12))
    for row in range(len(block)):
        point, velocity, squares = block[row], momentum[row], real(0)
        for j in range(len(point)):
            point[j] -= length * velocity[j]
            squares += point[j] * point[j]
        if on_sphere and squares > 0:
            shrink = real(1 / np.sqrt(squares))
            for j in range(len(point)):
                point[j] *= shrink
    return power
