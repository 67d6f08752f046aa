"""Eq. (11): what the paper's solver lowers between two codings.

With the codes fixed, a cost is the sum of a part that D decides and a part that θ decides. A step
changes only one of them, so the other is kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import in_pieces
from sdlrepro.coding.compiler import kernel
from sdlrepro.learning.model import Model, Penalties, code_labels, slopes, weights_gradient
from sdlrepro.learning.objective import labels_to_code
from sdlrepro.learning.task import Task

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # a CSR matrix: row starts, atoms and values


class Point(NamedTuple):
    """A model, with the costs (n_samples, n_labels) of the fixed codes under it."""

    model: Model
    misfits: np.ndarray  # ‖x − Dα‖² − ‖x‖² + κ‖α‖₁
    losses: np.ndarray  # C_z(f)
    pulls: np.ndarray  # (n_samples, n_labels, n_heads) −∂C_z/∂f
    omegas: np.ndarray  # ∂E/∂S(α_z, z)
    energy: float


class FixedCodes:
    """The supervised coding step (10) at one model, and then E and its gradient at any other."""

    def __init__(self, model: Model, penalties: Penalties, task: Task, mu: float) -> None:
        self._task, self._penalties, self._mu = task, penalties, mu
        X, y, weights = task.train
        labels = labels_to_code(y, mu)
        codes = code_labels(model, X, penalties, labels).codes
        self._labels = (
            np.tile(np.arange(model.n_classes), (len(y), 1)) if labels is None else labels
        )
        self._own = np.argmax(self._labels == y[:, None], axis=1)
        matrix = sparse.csr_array(codes.reshape(-1, codes.shape[2]))
        self._codes = (matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uintp), matrix.data)
        self._constant = (1 - mu) * penalties.lambda0 * float(weights @ np.vecdot(X, X))

    def at(self, model: Model, near: Point | None = None) -> Point:
        """`near` spares the work for each block that it shares with the model."""
        (X, _, weights), (kappa, lambda0, lambda2) = self._task.train, self._penalties
        if near and near.model.atoms is model.atoms:
            misfits = near.misfits
        else:
            atoms, misfits = model.atoms.astype(np.float64), np.empty(self._labels.shape)
            gram, correlations = atoms @ atoms.T, X @ model.atoms.T
            for rows, codes in self._pieces():
                _misfits(codes, gram, correlations[rows], kappa, misfits[rows])
        if near and near.model.weights is model.weights and near.model.bias is model.bias:
            losses, pulls = near.losses, near.pulls
        else:
            losses, pulls = np.empty(misfits.shape), np.empty((*misfits.shape, len(model.bias)))
            a = np.ascontiguousarray(slopes(model, X))
            _losses(self._codes, a, model.bias, self._labels, losses, pulls)
        omegas = np.empty(misfits.shape)
        energy = _mix(lambda0 * misfits + losses, self._own, weights, float(self._mu), omegas)
        energy += lambda2 * float(np.vdot(model.weights, model.weights) + model.bias @ model.bias)
        energy += self._constant
        return Point(model, misfits, losses, pulls, omegas, energy)

    def by_atoms(self, point: Point) -> dict[str, np.ndarray]:
        """∂E/∂D = −2λ₀ Σ ω (x − Dα) αᵀ, as rows (k, n_features)."""
        X, atoms = self._task.train.X, point.model.atoms
        factors = 2 * self._penalties.lambda0 * point.omegas
        mixed, outer = np.zeros((len(X), 1, len(atoms)), X.dtype), np.zeros((len(atoms),) * 2)
        _sum_codes(self._codes, factors[..., None], mixed)
        for rows, codes in self._pieces():
            _sum_products(codes, factors[rows], outer)
        return {"atoms": outer.astype(X.dtype) @ atoms - mixed[:, 0].T @ X}

    def by_theta(self, point: Point) -> dict[str, np.ndarray]:
        """∂E/∂W and ∂E/∂b."""
        X, model, ridge = self._task.train.X, point.model, 2 * self._penalties.lambda2
        by_score = -point.omegas[..., None] * point.pulls
        by_slope = np.zeros((len(X), *model.weights.shape[:2]), X.dtype)
        _sum_codes(self._codes, by_score, by_slope)
        return {
            "weights": weights_gradient(model, X, by_slope) + ridge * model.weights,
            "bias": by_score.sum(axis=(0, 1)).astype(X.dtype) + ridge * model.bias,
        }

    def _pieces(self) -> Iterator[tuple[slice, _Rows]]:
        """Runs of samples with their codes, for the kernels that visit each two active atoms."""
        (starts, atoms, values), (n_samples, n_labels) = self._codes, self._labels.shape
        for rows in in_pieces(n_samples, len(values) ** 2 / self._labels.size):
            yield rows, (starts[rows.start * n_labels : rows.stop * n_labels + 1], atoms, values)


@kernel
def _misfits(
    codes: _Rows, gram: np.ndarray, correlations: np.ndarray, kappa: float, out: np.ndarray
) -> None:
    starts, atoms, values = codes
    for i in range(len(out)):
        for z in range(out.shape[1]):
            row, total = i * out.shape[1] + z, 0.0
            for a in range(starts[row], starts[row + 1]):
                products = gram[atoms[a]]
                half = 0.5 * products[atoms[a]] * values[a] - correlations[i, atoms[a]]
                for b in range(starts[row], a):
                    half += products[atoms[b]] * values[b]
                total += 2 * half * values[a] + kappa * abs(values[a])
            out[i, z] = total


@kernel
def _losses(
    codes: _Rows,
    slopes: np.ndarray,
    bias: np.ndarray,
    labels: np.ndarray,
    losses: np.ndarray,
    pulls: np.ndarray,
) -> None:
    starts, atoms, values = codes
    first = 1 if len(bias) == 1 else 0  # a lone head scores class 1, against a zero for class 0
    scores = np.zeros(first + len(bias))
    for i in range(len(labels)):
        for z in range(labels.shape[1]):
            row, peak = i * labels.shape[1] + z, 0.0 if first else -np.inf
            for head in range(len(bias)):
                score, slope = float(bias[head]), slopes[i % len(slopes), head]
                for a in range(starts[row], starts[row + 1]):
                    score += slope[atoms[a]] * values[a]
                scores[first + head], peak = score, max(peak, score)
            normaliser = 0.0
            for score in scores:
                normaliser += np.exp(score - peak)
            losses[i, z] = peak + np.log(normaliser) - scores[labels[i, z]]
            for head in range(len(bias)):
                share = np.exp(scores[first + head] - peak) / normaliser
                pulls[i, z, head] = (labels[i, z] == first + head) - share


@kernel
def _mix(
    costs: np.ndarray, own: np.ndarray, weights: np.ndarray, mu: float, omegas: np.ndarray
) -> float:
    """Return the sum of Eq. (8) over the samples, and fill in its derivative by each cost."""
    total = 0.0
    for i in range(len(costs)):
        lowest, normaliser = costs[i].min(), 0.0
        for z in range(costs.shape[1]):
            omegas[i, z] = np.exp(lowest - costs[i, z])
            normaliser += omegas[i, z]
        for z in range(costs.shape[1]):
            omega = (z == own[i]) - mu * omegas[i, z] / normaliser
            # Subnormal numbers would only slow the float32 products.
            omegas[i, z] = weights[i] * omega if abs(omega) > 1e-12 else 0.0
        surprise = np.log(normaliser) + costs[i, own[i]] - lowest
        total += weights[i] * (mu * surprise + (1 - mu) * costs[i, own[i]])
    return total


@kernel
def _sum_codes(codes: _Rows, factors: np.ndarray, out: np.ndarray) -> None:
    """out[i, h] = Σ_z factors[i, z, h]·α_z. The terms nearly cancel, so the sum is in float64."""
    starts, atoms, values = codes
    total = np.empty(out.shape[2])
    for i in range(len(out)):
        for head in range(out.shape[1]):
            total[:] = 0.0
            for z in range(factors.shape[1]):
                row = i * factors.shape[1] + z
                if abs(factors[i, z, head]) > 1e-20:
                    for a in range(starts[row], starts[row + 1]):
                        total[atoms[a]] += factors[i, z, head] * values[a]
            for j in range(len(total)):
                out[i, head, j] = total[j]


@kernel
def _sum_products(codes: _Rows, factors: np.ndarray, out: np.ndarray) -> None:
    """out = Σ factors[i, z]·α_z α_zᵀ."""
    starts, atoms, values = codes
    for row, factor in enumerate(factors.ravel()):
        if factor != 0:
            for a in range(starts[row], starts[row + 1]):
                sums, scaled = out[atoms[a]], factor * values[a]
                for b in range(starts[row], starts[row + 1]):
                    sums[atoms[b]] += scaled * values[b]
