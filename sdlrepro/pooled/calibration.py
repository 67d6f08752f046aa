"""From the candidates' held-out scores to probabilities: stacking, with Platt's scaling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from sdlrepro.pooled.targets import Targets

_SEVERITY = 3  # a candidate is expected to weigh its own loss to this negative power
_WEIGHT_PENALTY, _INTERCEPT_PENALTY = 0.5, 0.1  # on the distance from that, and from zero
_FEW = 9  # samples for each class, below which the intercepts are held ever more firmly
_EVEN = 0.5  # a squared length of the log shares at which the classes are about equally common
_LUCK = 1  # one more sample might have had this loss, so tiny losses count alike
_WEIGHTS = (1e-3, 50.0)
_CHANCE = 2  # a likelihood-ratio statistic that luck alone often gives
_LEAST_REAL = 0.1
_UNVALIDATED_ODDS = 1.5  # for a sample that is just like its class, if nothing can be validated


class Calibration(NamedTuple):
    """The probabilities are softmax(Σ weight·scores + intercepts)."""

    weights: np.ndarray  # (n_candidates,), or for numbers (n_candidates, n_outputs)
    intercepts: np.ndarray  # (n_classes,)
    losses: np.ndarray  # (n_groups,) the log loss of each group's held-out samples

    def logits(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        return np.tensordot(self.weights, scores, 1) + self.intercepts

    def times(self, factor: float) -> "Calibration":
        return Calibration(factor * self.weights, factor * self.intercepts, self.losses)

    def beats(self, other: "Calibration", least_gain: float = 0) -> bool:
        """By a standard error, and by this share of the loss."""
        gains = other.losses - self.losses
        standard_error = np.sqrt(len(gains)) * gains.std() if len(gains) else 0
        return gains.sum() > max(standard_error, least_gain * self.losses.sum())


def log_shares(targets: Targets) -> np.ndarray:
    """The logits (n_classes,) for a sample of which nothing is known."""
    return np.log(np.bincount(targets.strata, targets.weights) / targets.weights.sum())


def soft_targets(targets: Targets) -> np.ndarray:
    """Weighted probabilities, with a little doubt: no mistake in a few samples proves little."""
    (n, n_classes), weights = targets.values.shape, targets.weights / targets.weights.mean()
    return ((targets.values > 0) * (n + 1) + 1 / n_classes) / (n + 2) * weights[:, None]


def calibrate(
    scores: Sequence[np.ndarray], targets: Targets, are_tied: bool = False
) -> Calibration:
    """From each candidate's scores (n, n_classes), on the samples that all have held out.

    Intercepts that `are_tied` are a multiple of the logarithms of the classes' shares.
    """
    losses = np.array([targets.loss(own) for own in scores]) + _LUCK / len(targets.values)
    shares, n_classes = losses**-_SEVERITY / np.sum(losses**-_SEVERITY), targets.values.shape[1]
    found = Calibration(shares, np.zeros(n_classes), np.zeros(0))
    if len(rows := np.flatnonzero(~np.isnan(np.sum(scores, axis=(0, 2))))):
        held = targets.take(rows)
        found = _stack(np.array([own[rows] for own in scores], float), held, shares, are_tied)
    if not (len(rows) and targets.is_fair):
        most = np.log(_UNVALIDATED_ODDS * (n_classes - 1)) / 2  # for scores of ±1
        return found.times(min(most / found.weights.sum(), 1))
    # The best of several tries gains a little even on noise, so that much of the gain is not real.
    prior = log_shares(targets)
    gain = -(np.vdot(soft_targets(held).sum(axis=0), prior) + found.losses.sum()) / len(rows)
    real = max(1 - _CHANCE / max(2 * len(found.losses) * gain, 1e-12), _LEAST_REAL)
    found = found.times(real)
    return found._replace(intercepts=found.intercepts + (1 - real) * (prior - prior.mean()))


def _stack(scores: np.ndarray, targets: Targets, shares: np.ndarray, are_tied: bool) -> Calibration:
    """Penalised logistic regression. A class that is never held out keeps the mean intercept."""
    wanted, is_free = soft_targets(targets), (targets.values > 0).any(axis=0)
    totals, n = wanted.sum(axis=1, keepdims=True), len(scores)
    stiffness = _INTERCEPT_PENALTY * (1 + (_FEW * scores.shape[2] / len(wanted)) ** 2)

    prior = np.log(wanted.sum(axis=0))
    prior = is_free * (prior - prior[is_free].mean())

    def centred(intercepts: np.ndarray) -> np.ndarray:
        if are_tied and is_free.sum() > 2:
            return prior * (prior @ intercepts) / (prior @ prior + _EVEN)
        return is_free * (intercepts - intercepts[is_free].mean())

    def log_probabilities(point: np.ndarray) -> np.ndarray:
        return log_softmax(np.tensordot(point[:n], scores, 1) + centred(point[n:]), axis=1)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs, (weights, intercepts) = log_probabilities(point), np.split(point, [n])
        slopes, apart = np.exp(logs) * totals - wanted, weights - weights.sum() * shares
        by_weights = np.tensordot(scores, slopes, 2) + 2 * _WEIGHT_PENALTY * (
            apart - apart @ shares
        )
        by_intercepts = centred(slopes.sum(axis=0)) + 2 * stiffness * intercepts
        penalty = _WEIGHT_PENALTY * apart @ apart + stiffness * intercepts @ intercepts
        return penalty - np.vdot(wanted, logs), np.concatenate([by_weights, by_intercepts])

    start = np.r_[shares, np.zeros(scores.shape[2])]
    bounds = [_WEIGHTS] * n + [(-np.inf, np.inf)] * scores.shape[2]
    best = optimize.minimize(loss, start, jac=True, bounds=bounds).x
    groups = np.unique(targets.groups, return_inverse=True)[1]
    losses = np.bincount(groups, -np.vecdot(wanted, log_probabilities(best)))
    return Calibration(best[:n], centred(best[n:]), losses)
