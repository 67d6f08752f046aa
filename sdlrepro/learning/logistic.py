"""Logistic regression on fixed codes, Eq. (3): REC's second half.

scikit-learn's solvers need the features spelled out, and the bilinear model has k·n_features of
them for each sample. These two work from the signals and their codes.
"""

import numpy as np
from scipy import optimize

from sdlrepro._base.threads import in_pieces, stop_if_abandoned
from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.pull import logistic_change
from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.learning.model import Model, per_class, slopes, weights_gradient
from sdlrepro.learning.task import Samples

_MAX_ITERATIONS = 3000
_RELATIVE_GAP = 1e-3


def fit_logistic(
    atoms: np.ndarray,
    samples: Samples,
    codes: np.ndarray,
    n_classes: int,
    bilinear: bool,
    lambda2: float,
    rng: np.random.Generator,
) -> Model:
    """Minimise the weighted Σ C_y(f) + λ₂‖θ‖² over θ, for the samples' codes (n_samples, k)."""
    model = blank_model(atoms, n_classes, bilinear)
    if bilinear and n_classes == 2:
        converged = _fit_by_dual_ascent(model, samples, codes, lambda2, rng)
    else:
        converged = _fit_by_lbfgs(model, samples, codes, lambda2)
    if not converged:
        warn_unconverged(
            f"Logistic regression reached its limit of {_MAX_ITERATIONS} iterations. "
            "Raise lambda2, or normalise the signals."
        )
    return model


def blank_model(atoms: np.ndarray, n_classes: int, bilinear: bool) -> Model:
    """The atoms with θ = 0."""
    n_heads = 1 if n_classes == 2 else n_classes
    shape = (n_heads, *atoms.shape) if bilinear else (n_heads, len(atoms))
    return Model(atoms, np.zeros(shape, atoms.dtype), np.zeros(n_heads, atoms.dtype))


def _fit_by_lbfgs(model: Model, samples: Samples, codes: np.ndarray, lambda2: float) -> bool:
    (X, y, importance), n_heads, linear = samples, len(model.bias), not model.is_bilinear
    is_label, rows = y == np.arange(model.n_classes)[:, None], np.arange(len(y))
    # In units of each atom's own curvature the problem is far better conditioned.
    curvatures = importance @ codes**2 / (1 if linear else X.shape[1])
    per_atom = np.repeat(curvatures, 1 if linear else X.shape[1])
    units = np.r_[np.tile(per_atom, n_heads), np.full(n_heads, importance.sum())]
    units = 1 / np.sqrt(0.02 * units + 2 * lambda2)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        stop_if_abandoned()
        theta = scaled * units
        weights, bias = theta[:-n_heads].reshape(model.weights.shape), theta[-n_heads:]
        trial = Model(model.atoms, weights, bias)
        scores = weights @ codes.T if linear else np.vecdot(slopes(trial, X), codes[:, None]).T
        scores = np.ascontiguousarray(per_class(scores.T + bias).T)
        scores -= scores.max(axis=0)
        shares = np.exp(scores)
        normalisers = shares.sum(axis=0)
        errors = (shares / normalisers - is_label)[-n_heads:] * importance
        if linear:
            by_weights = errors @ codes
        else:
            by_weights = weights_gradient(trial, X, errors.T[:, :, None] * codes[:, None])
        value = importance @ (np.log(normalisers) - scores[y, rows]) + lambda2 * theta @ theta
        gradient = np.concatenate([by_weights.ravel(), errors.sum(axis=1)]) + 2 * lambda2 * theta
        return value, gradient * units

    options = {"maxiter": _MAX_ITERATIONS, "ftol": 1e-8, "maxcor": 20}
    result = optimize.minimize(objective, 0 * units, jac=True, method="L-BFGS-B", options=options)
    theta = result.x * units
    model.weights[...] = theta[:-n_heads].reshape(model.weights.shape)
    model.bias[...] = theta[-n_heads:]
    return result.status != 1


def _fit_by_dual_ascent(
    model: Model, samples: Samples, codes: np.ndarray, lambda2: float, rng: np.random.Generator
) -> bool:
    """Dual coordinate ascent: θ = Σ sᵢ·(αᵢxᵢᵀ, 1)/(2λ₂), and each step makes one pull sᵢ exact."""
    X, y, importance = samples
    leverages = importance * (0.5 / lambda2)
    gains = leverages * (np.vecdot(X, X) * np.vecdot(codes, codes) + 1)
    rows, atoms = np.nonzero(codes)
    sparse_codes = (np.searchsorted(rows, np.arange(len(X) + 1)), atoms.copy(), codes[rows, atoms])
    pulls, weights, bias = np.zeros(len(X)), model.weights[0], np.zeros(1)

    def sweep(rows: np.ndarray) -> tuple[float, float]:
        order, totals = rng.permutation(rows), np.zeros(2)
        for piece in in_pieces(len(order), len(order) * len(atoms) / len(X) * X.shape[1]):
            problem = (X, *sparse_codes, y, importance, gains, leverages)
            totals += _sweep(*problem, order[piece], pulls, weights, bias)
        return totals[0], totals[1]

    for _ in range(_MAX_ITERATIONS):
        # On nearly separable data, the few samples that pull at all need most of the visits.
        pulling = np.flatnonzero(np.abs(pulls) * gains > 0.3)
        for _ in range(min(2 * len(X) // len(pulling) - 1, 10) if len(pulling) else 0):
            sweep(pulling)
        gap, loss = sweep(np.arange(len(X)))
        model.bias[...] = bias
        if gap <= _RELATIVE_GAP * (loss + lambda2 * (np.vdot(weights, weights) + bias[0] ** 2)):
            return True
    return False


@kernel
def _sweep(
    X: np.ndarray,
    starts: np.ndarray,
    atoms: np.ndarray,
    values: np.ndarray,
    y: np.ndarray,
    importance: np.ndarray,
    gains: np.ndarray,
    leverages: np.ndarray,
    order: np.ndarray,
    pulls: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
) -> tuple[float, float]:
    """Update each sample's pull once. Return the duality gap and the loss met on the way."""
    gap = loss = 0.0
    rounded = np.zeros(2, dtype=X.dtype)  # holds the inner loops to X's precision
    for i in order:
        x, score = X[i], bias[0]
        for entry in range(starts[i], starts[i + 1]):
            row, product = weights[atoms[entry]], rounded[0]
            for j in range(len(x)):
                product += row[j] * x[j]
            score += values[entry] * product
        margin, share = (2 * y[i] - 1) * score, min(max(abs(pulls[i]), 1e-300), 1 - 1e-16)
        cost = max(-margin, 0.0) + np.log1p(np.exp(-abs(margin)))
        loss += importance[i] * cost
        dual = share * (margin + np.log(share)) + (1 - share) * np.log1p(-share)
        gap += importance[i] * (cost + dual)

        change = logistic_change(score, gains[i], pulls[i], y[i])
        if abs(change) < 1e-9:
            continue
        pulls[i] += change
        bias[0] += leverages[i] * change
        for entry in range(starts[i], starts[i + 1]):
            rounded[1] = leverages[i] * change * values[entry]
            row, scale = weights[atoms[entry]], rounded[1]
            for j in range(len(x)):
                row[j] += scale * x[j]
    return gap, loss
