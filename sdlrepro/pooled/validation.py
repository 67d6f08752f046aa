"""Cross-validating the head: its ridge, and the scale that turns its scores into probabilities."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from sdlrepro._base.threads import in_threads
from sdlrepro.pooled.svm import Design, solve_duals

_RIDGES = (5.0, 1.0, 0.2, 0.04)  # each starts from the solution of the one before
_MIN_GAIN = 0.01  # of the loss, to go on to a smaller ridge
_UNVALIDATED_RIDGE = 0.2
_UNVALIDATED_SHARPNESS = 3.0


class Validation(NamedTuple):
    ridge: float
    sharpness: float  # the probabilities are softmax(sharpness · scores)
    loss: float  # their log loss on held-out samples; infinite if none could be held out
    folds: np.ndarray  # (n_samples,) the fold that holds each sample out, or −1
    duals: list[np.ndarray]  # each fold's solution
    scores: np.ndarray  # (n_samples, n_classes) from the fold that held the sample out

    def mistakes(self, y: np.ndarray) -> np.ndarray:
        return (self.scores.argmax(axis=1) != y) & (self.folds >= 0)


def deal(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The samples in a random order in which every beginning has its share of each class."""
    order = rng.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    counts = np.bincount(y)
    ranks = np.arange(len(y)) - (np.cumsum(counts) - counts)[y[order]]
    return order[np.argsort(ranks / counts[y[order]], kind="stable")]


def validate(
    design: Design,
    y: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    seed: int,
    n_jobs: int | None,
) -> Validation:
    """Lower the ridge while that helps. A class's only sample is never held out."""
    n_folds, order = 5 if len(y) <= 10_000 else 3, np.random.default_rng(seed).permutation(len(y))
    folds = np.empty(len(y), dtype=int)
    folds[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % n_folds
    folds[np.bincount(y)[y] == 1] = -1
    scores, held = np.zeros((len(y), n_classes), np.float32), folds >= 0
    duals = [scores.copy() for _ in range(n_folds)]
    best = Validation(_UNVALIDATED_RIDGE, _UNVALIDATED_SHARPNESS, np.inf, folds, duals, scores)

    def solve(fold: int) -> np.ndarray:
        rows, rng = np.flatnonzero(folds != fold), np.random.default_rng([seed, fold])
        return solve_duals(design, y, ridge / weights, rows, duals[fold], rng)[folds == fold]

    for ridge in _RIDGES if held.any() else ():
        duals, scores = [part.copy() for part in duals], scores.copy()
        for fold, part in enumerate(in_threads(solve, range(n_folds), n_jobs)):
            scores[folds == fold] = part
        sharpness, loss = _calibrate(scores[held], y[held], weights[held])
        is_enough = loss > (1 - _MIN_GAIN) * best.loss
        if loss < best.loss:
            best = Validation(ridge, sharpness, loss, folds, duals, scores)
        if is_enough:
            break
    return best


def _calibrate(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The sharpness of least log loss, and that loss.

    As in Platt's scaling, the labels are doubted a little, so that a few samples with no mistake
    do not make the model certain.
    """
    doubt = 1 / (len(y) + 2)
    targets = (1 - doubt) * (y[:, None] == np.arange(scores.shape[1])) + doubt / scores.shape[1]
    targets *= weights[:, None] / weights.mean()

    def loss(exponent: float) -> float:
        return -np.vdot(targets, log_softmax(np.exp(exponent) * scores, axis=1)) / len(y)

    found = optimize.minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 1e-3})
    return float(np.exp(found.x)), float(found.fun)
