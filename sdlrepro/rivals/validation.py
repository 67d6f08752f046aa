"""Choosing a model's settings, and calibrating its probabilities, on held-out samples."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from sdlrepro.data.splits import shuffled_folds

_N_FOLDS = 5
_ENOUGH = 300  # held-out samples
_FACTORS = np.geomspace(1e-3, 1e4, 100)


def few_folds(y: np.ndarray, groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to train on and to score, for as many folds as it takes to score enough."""
    folds, wanted = shuffled_folds(y, _N_FOLDS, groups, seed=0), _ENOUGH
    for fold in np.unique(folds[folds >= 0]):
        held = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:_ENOUGH]
        yield np.flatnonzero(folds != fold), held
        if (wanted := wanted - len(held)) <= 0:
            return


def best_choice(scores: np.ndarray, y: np.ndarray) -> int:
    """By the scores (n_choices, n, n_classes): the first, or one a standard error more accurate."""
    is_right = scores.argmax(axis=2) == y
    gains = is_right.astype(int) - is_right[0]
    return int(np.argmax(gains.sum(axis=1) - np.linalg.norm(gains, axis=1)))


def inverse_temperature(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor of the scores (n, n_classes) that makes their softmax as sure as it is right.

    The least log loss would heed a few extreme scores too much. Half a mistake is added, so that a
    few samples with none do not make the model certain.
    """
    accuracy = (np.sum(scores.argmax(axis=1) == y) + 0.5) / (len(y) + 1)
    confidences = [softmax(factor * scores, axis=1).max(axis=1).mean() for factor in _FACTORS]
    return float(np.interp(accuracy, confidences, _FACTORS))
