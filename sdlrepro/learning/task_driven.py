"""The loss of task-driven dictionary learning (Mairal, Bach and Ponce, 2012).

Each sample is coded once, by the lasso, whatever the number of classes. Its cost is

    C_y(f(α)) + (1 − μ)·λ₀·(‖x − Dα‖² + κ‖α‖₁).

α does not minimise the first term, so the gradient passes through it. On the support A, let
β = G_A⁻¹·∂C/∂α. Then ∂C/∂D = β(x − Dα)ᵀ − α(Dβ)ᵀ, with atoms as rows.
"""

import numpy as np
from scipy.special import log_softmax

from sdlrepro._base.threads import in_pieces
from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.solvers import solve_lasso
from sdlrepro.learning.model import Model, Penalties, per_class, slopes, weights_gradient
from sdlrepro.learning.objective import Loss
from sdlrepro.learning.task import Samples

_LEAST_PIVOT = 1e-9  # G_A is singular if an atom is repeated


def task_driven_loss(model: Model, samples: Samples, penalties: Penalties, mu: float) -> Loss:
    """The weighted sum of that cost over the samples."""
    (X, y, weights), atoms = samples, model.atoms
    exact = atoms.astype(np.float64)
    gram = exact @ exact.T
    solved = solve_lasso(gram, X @ atoms.T, penalties.kappa)
    codes, a = solved.codes[:, 0], slopes(model, X)

    def per_sample(rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        return (rows[:, None] @ matrices)[:, 0] if model.is_bilinear else rows @ matrices[0]

    log_shares = log_softmax(per_class(per_sample(codes, a.mT) + model.bias), axis=1)
    is_label = y[:, None] == np.arange(model.n_classes)
    by_scores = ((np.exp(log_shares) - is_label) * weights[:, None])[:, -len(model.bias) :]
    by_scores[np.abs(by_scores) < 1e-12] = 0  # or they would slow float32 with subnormal numbers
    if model.is_bilinear:
        by_weights = weights_gradient(model, X, by_scores[:, :, None] * codes[:, None])
    else:
        by_weights = by_scores.T @ codes

    generative = (1 - mu) * penalties.lambda0 * weights
    beta, by_codes = np.empty_like(codes), per_sample(by_scores, a)
    for rows in in_pieces(len(X), len(X) * (np.count_nonzero(codes != 0) / len(X)) ** 3):
        beta[rows] = _through_supports(gram, codes[rows], by_codes[rows])
    on_residuals = beta - 2 * generative[:, None] * codes
    by_atoms = on_residuals.astype(X.dtype).T @ X
    by_atoms -= (on_residuals.T @ codes + codes.T @ beta).astype(X.dtype) @ atoms
    surprises = -log_shares[is_label]
    value = weights @ surprises + generative @ (solved.costs[:, 0] + np.vecdot(X, X))
    gradient = Model(by_atoms, by_weights.astype(X.dtype), by_scores.sum(axis=0).astype(X.dtype))
    return Loss(float(value), gradient, -np.expm1(-surprises))


@kernel
def _through_supports(gram: np.ndarray, codes: np.ndarray, by_codes: np.ndarray) -> np.ndarray:
    """β (n_samples, k): G_A⁻¹·by_codes on each code's support A, and zero off it."""
    beta = np.zeros(codes.shape)
    for sample in range(len(codes)):
        active = np.nonzero(codes[sample])[0]
        size = len(active)
        factor, solution = np.empty((size, size)), np.empty(size)
        # Cholesky's method, with the forward substitution folded in.
        for i in range(size):
            solution[i] = by_codes[sample, active[i]]
            for j in range(i + 1):
                rest = gram[active[i], active[j]]
                for inner in range(j):
                    rest -= factor[i, inner] * factor[j, inner]
                if j < i:
                    factor[i, j] = rest / factor[j, j]
                    solution[i] -= factor[i, j] * solution[j]
                else:
                    factor[i, i] = np.sqrt(max(rest, _LEAST_PIVOT))
            solution[i] /= factor[i, i]
        for i in range(size - 1, -1, -1):
            solution[i] /= factor[i, i]
            beta[sample, active[i]] = solution[i]
            for j in range(i):
                solution[j] -= factor[i, j] * solution[i]
    return beta
