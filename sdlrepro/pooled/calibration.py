"""Turning a head's scores into probabilities, by how it did on samples that it had not seen."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from sdlrepro.data.splits import shuffled_folds

_UNVALIDATED_SHARPNESS = 3.0
_CHANCE = 4  # a likelihood-ratio statistic that luck alone often gives
_LEAST_REAL = 0.1
_EXPONENTS = (-4, 4)  # of the sharpness


class Labels(NamedTuple):
    y: np.ndarray  # (n,) classes from 0
    weights: np.ndarray  # (n,) above 0, and about 1 on average
    groups: np.ndarray  # (n,) no validation parts the samples of a group
    n_classes: int

    def take(self, rows: np.ndarray) -> "Labels":
        return Labels(self.y[rows], self.weights[rows], self.groups[rows], self.n_classes)

    def draw_folds(self, seed: int) -> np.ndarray:
        """The fold (n,) that holds each sample out, or −1 if its class cannot do without it."""
        return shuffled_folds(self.y, 5 if len(self.y) <= 2500 else 3, self.groups, seed)


class Calibration(NamedTuple):
    """The probabilities are softmax(sharpness · scores + offsets)."""

    sharpness: float
    offsets: np.ndarray  # (n_classes,)
    loss: float  # their log loss on the held-out samples; infinite if there were none


def calibrate(scores: np.ndarray, labels: Labels, is_held: np.ndarray) -> Calibration:
    """The calibration of least log loss on the scores (n, n_classes) of the held-out samples.

    As in Platt's scaling, the labels are doubted a little, so that a few samples with no mistake
    do not make the model certain. A head that can fit all its training samples hardly heeds their
    weights, so where those favour some classes, the offsets do.
    """
    scores, (y, weights, groups, n_classes) = scores[is_held].astype(float), labels.take(is_held)
    if not len(y):
        return Calibration(_UNVALIDATED_SHARPNESS, np.zeros(n_classes), np.inf)
    doubt, counts = 1 / (len(y) + 2), np.bincount(y, minlength=n_classes)
    targets = (1 - doubt) * (y[:, None] == np.arange(n_classes)) + doubt / n_classes
    targets *= weights[:, None] / weights.sum()
    means = np.bincount(y, weights, n_classes)[counts > 0] / counts[counts > 0]
    is_free = (counts > 0) & (means.max() > 1.1 * means.min())

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        sharpened = np.exp(point[0]) * scores
        logs = log_softmax(sharpened + point[1:], axis=1)
        slopes = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        gradient = np.r_[np.vdot(slopes, sharpened), slopes.sum(axis=0) * is_free]
        return -np.vdot(targets, logs), gradient

    bounds = [_EXPONENTS] + [(None, None)] * n_classes
    found = optimize.minimize(loss, np.zeros(1 + n_classes), jac=True, bounds=bounds, tol=1e-10)
    # The best of several tries gains a little even on noise, so that much of the gain is not real.
    chi_square = 2 * len(np.unique(groups)) * max(np.log(n_classes) - found.fun, 1e-12)
    real = max(1 - _CHANCE / chi_square, _LEAST_REAL)
    return Calibration(float(real * np.exp(found.x[0])), real * found.x[1:], float(found.fun))
