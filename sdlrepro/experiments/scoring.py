"""Scoring finished models on a test set."""

import numpy as np

from sdlrepro.records import Record

_CALIBRATION_BINS = 10


def score(predicted: np.ndarray, y: np.ndarray) -> Record:
    """The error, with the mistakes themselves so that methods can be compared in pairs."""
    wrong = np.flatnonzero(predicted != y)
    return {"error": 100 * len(wrong) / len(y), "n_test": len(y), "wrong": wrong.tolist()}


def calibration(probabilities: np.ndarray, y: np.ndarray) -> Record:
    """The mean log-loss, and the expected calibration error of the top class in percent."""
    confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    own = np.maximum(probabilities[np.arange(len(y)), y], np.finfo(float).tiny)
    return {
        "log_loss": float(-np.log(own).mean()),
        "calibration_error": float(
            100 * np.abs(np.bincount(bins, weights=confidence - correct)).sum() / len(y)
        ),
    }


def vote(decisions: list[np.ndarray]) -> np.ndarray:
    """The class with most votes over several sets of pairwise models; ties go by margin.

    Each entry is one set's `decision_function`.
    """
    scores = np.stack(decisions)
    if scores.ndim == 2:  # two classes: each set has one vote, and its margin
        return (np.sign(scores).sum(axis=0) + np.tanh(scores.mean(axis=0)) / 2 > 0).astype(int)
    votes = np.floor(scores)
    return np.argmax(votes.sum(axis=0) + (scores - votes).mean(axis=0), axis=1)
