"""The classifier on pooled features: linear in all of them, and quadratic in their main axes."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from sdlrepro.pooled.svm import Design, Weights

_MAX_AXES = 768
_MANY_SAMPLES = 20_000
_SQUARED_AXES = (96, 160)  # with fewer samples, and with more
_BIAS = 0.5  # the constant feature
_LEAST_ENERGY = 0.1  # a vector much shorter than its root is not scaled up


class Axes(NamedTuple):
    """Principal axes of the features, scaled so that z and u have a mean square of about 1."""

    centre: np.ndarray  # (n_features,)
    linear: np.ndarray  # (m, n_features)
    squared: np.ndarray  # (r, n_features)

    def design(self, features: np.ndarray) -> Design:
        centred = features - self.centre
        z = np.pad(centred @ self.linear.T, [(0, 0), (0, 1)], constant_values=_BIAS)
        return Design(z, _bounded(centred @ self.squared.T)[0])


def find_axes(features: np.ndarray, n_samples: int) -> Axes:
    """For a training set of `n_samples`, from the features of at most a few thousand of them."""
    centre = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
    centred = features - centre
    sums, vectors = linalg.eigh(centred @ centred.T, driver="evd", overwrite_a=True)
    n_axes = min(np.count_nonzero(sums > max(1e-6 * sums[-1], 1e-10)), _MAX_AXES)
    sums, vectors = sums[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
    directions, variances = (vectors / np.sqrt(sums)).T @ centred, sums / len(features)
    # Half-way to whitening, so that the first few axes do not make up all of the products.
    spreads = np.sqrt(variances[: _SQUARED_AXES[n_samples > _MANY_SAMPLES]])
    squared = directions[: len(spreads)] / np.sqrt(spreads * spreads.sum())[:, None]
    return Axes(centre, directions / np.sqrt(variances.sum()), squared)


def _bounded(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    norms = np.sqrt(np.vecdot(vectors, vectors) + _LEAST_ENERGY)[:, None]
    return vectors / norms, norms


class Head(NamedTuple):
    """Class c scores w_cᵀ(f − centre) + uᵀA_c u + b_c, where u is P(f − centre), normalised."""

    centre: np.ndarray  # (n_features,)
    projection: np.ndarray  # (r, n_features) P
    linear: np.ndarray  # (n_classes, n_features) w
    squared: np.ndarray  # (n_classes, r, r) A
    bias: np.ndarray  # (n_classes,)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """(n_samples, n_classes). A class aims at +1 on its own samples and at −1 on the others."""
        centred = features - self.centre
        design = Design(centred, _bounded(centred @ self.projection.T)[0])
        return Weights(self.linear, self.squared).scores(design) + self.bias

    def trace_back(self, features: np.ndarray, by_scores: np.ndarray) -> np.ndarray:
        """From ∂L/∂scores to ∂L/∂features."""
        u, norms = _bounded((features - self.centre) @ self.projection.T)
        by_u = 2 * np.einsum("ic,cir->ir", by_scores, u @ self.squared)
        by_projected = (by_u - u * np.vecdot(by_u, u)[:, None]) / norms
        return by_scores @ self.linear + by_projected @ self.projection


def assemble(axes: Axes, weights: Weights) -> Head:
    linear, bias = weights.linear[:, :-1] @ axes.linear, _BIAS * weights.linear[:, -1]
    return Head(axes.centre, axes.squared, linear, weights.squared, bias)
