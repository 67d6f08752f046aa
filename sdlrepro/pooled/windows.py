"""Choosing how many windows an image gets: how much it matters where a pattern lies."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from sdlrepro.pooled.calibration import Labels
from sdlrepro.pooled.features import Features
from sdlrepro.pooled.geometry import COARSE_WINDOWS, usual_windows
from sdlrepro.pooled.svm_head import SvmFitter

_NEAR_TIE = 1.2
_FEWEST_MISTAKES = 5  # with fewer, there is too little to gain
_SMALL_ERROR = 0.03  # below it, fine windows gain too little to be worth twice the time
_MOST_FEATURES = 2**17  # that fine windows may make


class _Trial(NamedTuple):
    n_windows: int
    fitter: SvmFitter
    losses: np.ndarray  # (n_groups,) the log loss of each group's held-out samples
    is_wrong: np.ndarray  # (n_samples,)

    def clearly_beats(self, other: "_Trial") -> bool:
        """By a standard error."""
        gains = other.losses - self.losses
        return bool(gains.sum() > np.sqrt(len(gains)) * gains.std())


def choose_windows(
    features: Features, labels: Labels, seed: int, is_subsample: bool
) -> tuple[int, SvmFitter]:
    """The number along each axis that cross-validation picks, and the fitter that tried it."""
    validate = _validator(features, labels, seed)
    counts = usual_windows(features.extractor.shape)
    best = first = validate(1)
    if len(np.unique(labels.groups[first.is_wrong])) < _FEWEST_MISTAKES:
        return 1, first.fitter
    least = first.losses.sum()
    for count in _affordable(features, counts[1:]):
        if count > COARSE_WINDOWS and best.is_wrong.mean() < _SMALL_ERROR:
            break
        # More samples favour more windows, so near ties go to more. Fine ones need the most.
        if (trial := validate(count)).losses.sum() > _NEAR_TIE * least:
            break
        if count <= COARSE_WINDOWS or is_subsample or trial.clearly_beats(best):
            best, least = trial, min(least, trial.losses.sum())
    best = best if best.clearly_beats(first) else first  # one window is indifferent to shifts
    return best.n_windows, best.fitter


def _affordable(features: Features, counts: list[int]) -> list[int]:
    n_maps = features.extractor.with_windows(1).n_features
    return [n for n in counts if n <= COARSE_WINDOWS or n_maps * n**2 <= _MOST_FEATURES]


def _validator(features: Features, labels: Labels, seed: int) -> Callable[[int], _Trial]:
    """The samples are coded once, for all the counts."""
    extractor, rows = features.extractor, np.arange(len(labels.y))
    every = extractor.with_windows(*_affordable(features, usual_windows(extractor.shape)))
    known = features._replace(extractor=every).of(rows)
    groups = np.unique(labels.groups, return_inverse=True)[1]

    def validate(count: int) -> _Trial:
        own = known[:, every.columns_of(f"mean {count}")]
        stored = features._replace(extractor=extractor.with_windows(count), stored=own)
        fitter = SvmFitter(stored, labels, seed)
        sharpness, offsets, _ = fitter.calibration
        losses = -log_softmax(sharpness * fitter.scores + offsets, axis=1)[rows, labels.y]
        losses *= labels.weights * (fitter.folds >= 0)
        is_wrong = (fitter.scores.argmax(axis=1) != labels.y) & (fitter.folds >= 0)
        return _Trial(count, fitter, np.bincount(groups, losses), is_wrong)

    return validate
