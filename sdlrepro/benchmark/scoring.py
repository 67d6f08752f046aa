"""Scoring finished models on a test set."""

import numpy as np

from sdlrepro._base.values import Options
from sdlrepro.benchmark.records import Label, Score

_CALIBRATION_BINS = 10


def score(
    label: Label, n_train: int, predicted: np.ndarray, y: np.ndarray, options: Options
) -> Score:
    wrong, sizes = np.flatnonzero(predicted != y), np.bincount(y)
    missed = np.bincount(y[wrong], minlength=len(sizes))[sizes > 0]
    return Score(
        label,
        n_train,
        len(y),
        wrong.tolist(),
        options,
        mistaken_as=predicted[wrong].astype(int).tolist(),
        balanced_error=100 * float(np.mean(missed / sizes[sizes > 0])),
        unevenness=float(sizes.max() / sizes[sizes > 0].min()),
    )


def calibration(probabilities: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The mean log-loss, and the expected calibration error of the top class in percent."""
    confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    own = np.maximum(probabilities[np.arange(len(y)), y], np.finfo(float).tiny)
    gaps = np.bincount(bins, weights=confidence - correct)
    return float(-np.log(own).mean()), float(100 * np.abs(gaps).sum() / len(y))


def certainty(scores: np.ndarray, are_probabilities: bool) -> list[float]:
    """The best class's probability, or else its lead in score."""
    second, best = np.sort(scores)[:, -2:].T
    return (best if are_probabilities else best - second).tolist()
