"""One dictionary with its classifier, and how it scores signals."""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.solvers import Codes, lasso_codes, solve_supervised


class Model(NamedTuple):
    """D and θ, or a gradient with respect to them.

    Head h scores f_h = αᵀW_h φ(x) + b_h, where φ(x) is x in the bilinear model and the scalar 1
    in the linear one. Two classes share one head, the score of class 1; more have one each.
    """

    atoms: np.ndarray  # (k, n_features)
    weights: np.ndarray  # (n_heads, k) if linear, (n_heads, k, n_features) if bilinear
    bias: np.ndarray  # (n_heads,)

    @property
    def n_classes(self) -> int:
        return max(len(self.bias), 2)

    @property
    def is_bilinear(self) -> bool:
        return self.weights.ndim == 3

    def copy(self) -> "Model":
        return Model(*(block.copy() for block in self))


class Penalties(NamedTuple):
    """The weights in Eq. (8); λ₁ is κ·λ₀."""

    kappa: float
    lambda0: float
    lambda2: float


def slopes(model: Model, X: np.ndarray) -> np.ndarray:
    """a = ∂f/∂α: (n_samples, n_heads, k) if bilinear, (1, n_heads, k) if linear."""
    weights = model.weights
    if not model.is_bilinear:
        return weights[None]
    return (X @ weights.reshape(-1, X.shape[1]).T).reshape(len(X), *weights.shape[:2])


def weights_gradient(model: Model, X: np.ndarray, by_slope: np.ndarray) -> np.ndarray:
    """Carry a gradient (n_samples, n_heads, k) with respect to `slopes` back to the weights."""
    if not model.is_bilinear:
        return by_slope.sum(axis=0)
    return (by_slope.reshape(len(X), -1).T @ X).reshape(model.weights.shape)


def code_labels(
    model: Model, X: np.ndarray, penalties: Penalties, labels: np.ndarray | None = None
) -> Codes:
    """Solve Eq. (5) for `labels` (n_samples, n_labels), or for every class."""
    atoms = model.atoms.astype(X.dtype, copy=False)
    return solve_supervised(
        atoms @ atoms.T,
        X @ atoms.T,
        penalties.kappa,
        penalties.lambda0,
        slopes(model, X),
        model.bias[None],
        np.arange(model.n_classes)[None] if labels is None else labels,
    )


def supervised_scores(model: Model, X: np.ndarray, penalties: Penalties) -> np.ndarray:
    """−S*_z up to a constant per sample, (n_samples, n_classes): Eq. (6) takes the largest."""
    return -penalties.lambda0 * code_labels(model, X, penalties).costs


def reconstructive_scores(model: Model, X: np.ndarray, kappa: float) -> np.ndarray:
    """REC's class scores (n_samples, n_classes): f at the lasso code."""
    codes = lasso_codes(X, model.atoms.astype(X.dtype, copy=False), kappa)
    return per_class(head_scores(model, X, codes[:, None])[:, 0])


def head_scores(model: Model, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """f (n_samples, n_labels, n_heads) at codes (n_samples, n_labels, k)."""
    return codes @ slopes(model, X).transpose(0, 2, 1) + model.bias


def per_class(scores: np.ndarray) -> np.ndarray:
    """Turn head scores into class scores: a lone head is class 1's score against class 0's zero."""
    if scores.shape[-1] > 1:
        return scores
    return np.concatenate([np.zeros_like(scores), scores], axis=-1)
