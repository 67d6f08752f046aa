"""E of Eq. (8) and its gradient, for two classes or for the softmax form.

With P = softmax(−S*), a sample's cost is −μ·log P_y + (1 − μ)·S*_y. The codes are minimisers, so
the gradient is Σ_z ω_z ∂S(α_z, z) with the codes held fixed, where ω_z = [z = y] − μ·P_z.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.solvers import Codes
from sdlrepro.learning.model import Model, Penalties, code_labels, weights_gradient
from sdlrepro.learning.task import Samples


class Loss(NamedTuple):
    """The data term of Eq. (8) on some samples."""

    value: float
    gradient: Model
    doubts: np.ndarray  # (n_samples,) 1 − P_y; zero at μ = 0, where no other label is coded


def labels_to_code(y: np.ndarray, mu: float) -> np.ndarray | None:
    """At μ = 0 only a sample's own label matters; otherwise all do."""
    return y[:, None] if mu == 0 else None


def supervised_loss(model: Model, samples: Samples, penalties: Penalties, mu: float) -> Loss:
    """Code the samples, and sum Eq. (8) over them."""
    X, y, weights = samples
    solved = code_labels(model, X, penalties, labels_to_code(y, mu))
    return data_loss(model, X, y, solved, penalties.lambda0, mu, weights)


def data_loss(
    model: Model,
    X: np.ndarray,
    y: np.ndarray,
    solved: Codes,
    lambda0: float,
    mu: float,
    sample_weights: np.ndarray,
) -> Loss:
    """The weighted sum of Eq. (8) over the samples, coded for the labels of `labels_to_code`."""
    n_samples, n_atoms, n_heads = len(X), len(model.atoms), len(model.bias)
    mixed = np.zeros((n_samples, n_atoms), X.dtype)
    outer = np.zeros((n_atoms, n_atoms))
    by_slope = np.zeros((n_samples, n_heads, n_atoms), X.dtype)
    by_bias = np.zeros(n_heads)
    doubts = np.empty(n_samples)
    own = np.zeros_like(y) if mu == 0 else y
    sums = (mixed, outer, by_slope, by_bias, doubts)
    value = _accumulate(*solved, own, float(lambda0), float(mu), sample_weights, sums)
    if mu < 1:
        value += (1 - mu) * lambda0 * float(sample_weights @ np.vecdot(X, X))
    by_atoms = outer.astype(X.dtype) @ model.atoms
    by_atoms -= mixed.T @ X
    by_weights = weights_gradient(model, X, by_slope)
    return Loss(value, Model(by_atoms, by_weights, by_bias.astype(X.dtype)), doubts)


@kernel
def _accumulate(
    codes: np.ndarray,
    costs: np.ndarray,
    pulls: np.ndarray,
    own: np.ndarray,
    lambda0: float,
    mu: float,
    sample_weights: np.ndarray,
    sums: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> float:
    """Sum 2λ₀ω·α, 2λ₀ω·ααᵀ, −ω·s·α and −ω·s."""
    mixed, outer, by_slope, by_bias, doubts = sums
    n_samples, n_labels, n_atoms = codes.shape
    shares, mixture = np.empty(n_labels), np.empty(n_atoms)
    active = np.empty(n_atoms + 1, dtype=np.uintp)
    value = 0.0
    for i in range(n_samples):
        lowest, normaliser = np.inf, 0.0
        for z in range(n_labels):
            lowest = min(lowest, costs[i, z])
        for z in range(n_labels):
            shares[z] = np.exp(lambda0 * (lowest - costs[i, z]))
            normaliser += shares[z]
        surprise = np.log(normaliser) + lambda0 * (costs[i, own[i]] - lowest)
        value += sample_weights[i] * (mu * surprise + (1 - mu) * lambda0 * costs[i, own[i]])
        doubts[i] = 1.0 - shares[own[i]] / normaliser

        # The labels' terms nearly cancel, so they are summed in float64 whatever X is.
        mixture[:] = 0.0
        for z in range(n_labels):
            omega = (z == own[i]) - mu * shares[z] / normaliser
            if abs(omega) < 1e-12:  # would only slow the float32 products with subnormal numbers
                continue
            omega *= sample_weights[i]
            code, size = codes[i, z], 0
            for j in range(n_atoms):
                active[size] = j
                size += code[j] != 0.0
            # Whole rows are added, zeros and all: that vectorises, and a scatter does not.
            for a in range(size):
                row, scaled = outer[active[a]], 2.0 * lambda0 * omega * code[active[a]]
                mixture[active[a]] += scaled
                for j in range(n_atoms):
                    row[j] += scaled * code[j]
            for head in range(len(by_bias)):
                if abs(pulls[i, z, head]) > 1e-12:
                    by_score = -omega * pulls[i, z, head]
                    by_bias[head] += by_score
                    for j in range(n_atoms):
                        by_slope[i, head, j] += by_score * code[j]
        for j in range(n_atoms):
            mixed[i, j] = mixture[j]
    return value


def add_ridge(model: Model, gradient: Model, lambda2: float) -> float:
    """Add the gradient of λ₂‖θ‖² to `gradient`, and return its value. θ includes the bias."""
    gradient.weights[...] += 2 * lambda2 * model.weights
    gradient.bias[...] += 2 * lambda2 * model.bias
    return lambda2 * float(np.vdot(model.weights, model.weights) + model.bias @ model.bias)
