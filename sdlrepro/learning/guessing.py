"""Guessing the missing labels, for any classifier. docs/few-labels.md describes the method.

The classifier votes, as trained on the true labels alone, and so does the graph of each view of the
samples. Held-out true labels decide how much each voter counts, and how sure the guesses are.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, optimize
from scipy.special import log_softmax, softmax

from sdlrepro._base.threads import one_blas_thread
from sdlrepro.learning.graph import cluster_features

# From the weights and the classes of samples, their weights times those of their classes.
Weigh = Callable[[np.ndarray, np.ndarray], np.ndarray]

_RIDGE = 0.1  # for rows of unit norm
_KINSHIP = 0.2  # draws the voters' says together, where few labels cannot tell them apart
_WORTHWHILE = 0.1  # the share of the classifier's mistakes that the vote must be able to mend
_LEFT_OUT = 0.5  # guesses, for each that is expected to be wrong
_LEAST_REAL = 0.1
_SAYS = (1e-3, 100)  # for scores whose mean square is 1


class Known(NamedTuple):
    """What is known of the samples (n,), labelled or not."""

    y: np.ndarray  # classes from 0, or −1
    weights: np.ndarray  # of the labelled samples, with those of their classes
    folds: np.ndarray  # the fold that holds each labelled sample out, or −1

    @classmethod
    def among(cls, y: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> Self:
        """From the weights and the folds of the labelled samples alone."""
        known = cls(y, np.ones(len(y)), np.full(len(y), -1))
        known.weights[y >= 0], known.folds[y >= 0] = weights, folds
        return known


class Guesses(NamedTuple):
    y: np.ndarray  # (n,) the true class, or the likeliest, or −1 for a guess that is left out
    probabilities: np.ndarray  # (n, n_classes) as if a held-out sample's label were not known


def guess_labels(
    views: Iterable[np.ndarray],
    own_scores: np.ndarray,
    known: Known,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Guesses | None:
    """Labels for most samples, or None if held-out labels show that there is little to gain.

    Each view holds an `Embedding`'s points (n, d). `own_scores` (n, n_classes) are the
    classifier's. For a sample in a fold, they are those of a model that has not seen it.
    """
    n_classes, held = own_scores.shape[1], np.flatnonzero(known.folds >= 0)
    doubt = 1 / (len(held) + 2)  # as in Platt's scaling: no mistake in a few proves little
    targets = (1 - doubt) * np.eye(n_classes)[known.y[held]] + doubt / n_classes
    targets *= known.weights[held, None]
    with one_blas_thread():
        voters = [own_scores]
        for points in views:
            voters.append(_vote(cluster_features(points, n_classes, rng, n_jobs), known, n_classes))
        alone, together = (
            np.tensordot(fit_says(some, held, targets), some, 1) for some in (voters[:1], voters)
        )
    before, after = (logits[held].argmax(axis=1) != known.y[held] for logits in (alone, together))
    if _gains_little(before, after, known.weights[held]):
        return None
    probabilities = softmax(together, axis=1)
    return Guesses(np.where(known.y >= 0, known.y, _surer(probabilities)), probabilities)


def fit_says(voters: Sequence[np.ndarray], rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The factors a (n_voters,) for which softmax(Σ a·scores) has the least log loss.

    Each voter is scores (n, n_classes). `targets` holds the probabilities of some `rows`, times
    their weights. Without any rows, all voters count alike, and the sum is far from sure.
    """
    sizes = np.array([np.sqrt(scores.var(axis=1).mean()) or 1 for scores in voters], float)
    scaled = np.array([scores[rows] for scores in voters]) / sizes[:, None, None]

    def loss(says: np.ndarray) -> tuple[float, np.ndarray]:
        logs, apart = log_softmax(np.tensordot(says, scaled, 1), axis=1), says - says.mean()
        slopes = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        value = _KINSHIP * apart @ apart - np.vdot(targets, logs)
        return value, 2 * _KINSHIP * apart + np.tensordot(scaled, slopes, 2)

    start = np.full(len(voters), 1 / len(voters))
    if not len(rows):
        return start / sizes
    found = optimize.minimize(loss, start, jac=True, bounds=[_SAYS] * len(voters))
    # Each voter gains about 1 in this statistic even on noise, so that much is not real.
    chi_square = 2 * max(targets.sum() * np.log(targets.shape[1]) - found.fun, 1e-12)
    return max(1 - len(voters) / chi_square, _LEAST_REAL) * found.x / sizes


def _gains_little(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> bool:
    """From the mistakes (n,). The vote includes the classifier, so it has the benefit of doubt."""
    mended = weights * (before.astype(int) - after)
    standard_error = np.sqrt(mended @ mended + 1)
    return mended.sum() + standard_error < _WORTHWHILE * (weights @ before)


def _surer(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest classes (n,), but −1 for the least sure of each, so that none dies out."""
    y, doubts = probabilities.argmax(axis=1), 1 - probabilities.max(axis=1)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        n_left_out = int(_LEFT_OUT * doubts[rows].sum())
        y[rows[np.argsort(-doubts[rows], kind="stable")[:n_left_out]]] = -1
    return y


def _vote(features: np.ndarray, known: Known, n_classes: int) -> np.ndarray:
    """Scores (n, n_classes) of ridge regression. A sample in a fold is scored without that fold."""

    def scores(taught: np.ndarray, asked: np.ndarray | slice) -> np.ndarray:
        design, weights = features[taught].astype(np.float64), known.weights[taught]
        centre, targets = weights @ design / weights.sum(), np.eye(n_classes)[known.y[taught]]
        weighted = (design - centre).T * weights
        products = weighted @ (design - centre) + _RIDGE * np.eye(len(centre))
        slopes = linalg.solve(products, weighted @ targets, assume_a="pos")
        return (features[asked] - centre) @ slopes + weights @ targets / weights.sum()

    found = scores(known.y >= 0, slice(None))
    for fold in np.unique(known.folds[known.folds >= 0]):
        is_held = known.folds == fold
        found[is_held] = scores((known.y >= 0) & ~is_held, is_held)
    return found
