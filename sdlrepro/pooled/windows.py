"""Choosing how many windows an image gets: how much it matters where a pattern lies."""

from typing import NamedTuple

import numpy as np

from sdlrepro.data.splits import stratified_order
from sdlrepro.pooled.calibration import Calibration, calibrate
from sdlrepro.pooled.features import Features, Pool
from sdlrepro.pooled.heads import Candidate
from sdlrepro.pooled.svm_head import COARSE_WINDOWS, Principal, find_principal, svm_candidate
from sdlrepro.pooled.targets import Labels, Targets

_N_SAMPLES = 2000
_NEAR_TIE = 1.2
_FEWEST_MISTAKES = 5  # with fewer, there is too little to gain
_SMALL_ERROR = 0.03  # below it, fine windows gain too little to be worth twice the time
_MOST_FEATURES = 2**17  # that fine windows may make


class _Trial(NamedTuple):
    candidate: Candidate
    principal: Principal
    calibration: Calibration
    is_wrong: np.ndarray  # (n_samples,)


def choose_windows(features: Features, targets: Targets, counts: list[int], seed: int) -> Candidate:
    """The SVM with the number of windows along each axis that cross-validation picks."""
    n_maps, n_classes = features.extractor.size(Pool("mean 1")), targets.values.shape[1]
    if len(counts) == 1:
        return _try(features, targets, counts[0], seed).candidate
    counts = [n for n in counts if n <= COARSE_WINDOWS or n_maps * n**2 <= _MOST_FEATURES]
    rows = np.sort(stratified_order(targets.strata, seed)[: max(_N_SAMPLES, 3 * n_classes)])
    if len(rows) == len(features.inputs):
        return _best(features, targets, counts, seed, is_subsample=False).candidate
    own = Labels(targets.strata, targets.weights, targets.groups, n_classes).take(rows)
    some = features._replace(inputs=features.inputs[rows])
    trial = _best(some, own.targets(seed), counts, seed, is_subsample=True)
    [pool], principal = trial.candidate.pools, trial.principal
    principal = principal._replace(rows=rows[principal.rows])
    del trial  # it is large
    return svm_candidate(features, targets, pool, principal, seed)


def _best(
    features: Features, targets: Targets, counts: list[int], seed: int, is_subsample: bool
) -> _Trial:
    coded = features.with_pools(Pool(f"mean {count}") for count in counts).kept(np.inf)
    best = first = _try(coded, targets, 1, seed)
    least = first.calibration.losses.sum()
    for count in counts[1:] if len(set(targets.groups[first.is_wrong])) >= _FEWEST_MISTAKES else ():
        if count > COARSE_WINDOWS and best.is_wrong.mean() < _SMALL_ERROR:
            break
        # More samples favour more windows, so near ties go to more. Fine ones need the most.
        trial = _try(coded, targets, count, seed)
        if (loss := trial.calibration.losses.sum()) > _NEAR_TIE * least:
            break
        if count <= COARSE_WINDOWS or is_subsample or trial.calibration.beats(best.calibration):
            best, least = trial, min(least, loss)
    # One window is indifferent to shifts.
    return best if best.calibration.beats(first.calibration) else first


def _try(features: Features, targets: Targets, count: int, seed: int) -> _Trial:
    principal = find_principal(features, targets, pool := Pool(f"mean {count}"), seed)
    candidate = svm_candidate(features, targets, pool, principal, seed)
    is_wrong = (candidate.scores.argmax(axis=1) != targets.strata) & (targets.folds >= 0)
    return _Trial(candidate, principal, calibrate([candidate.scores], targets), is_wrong)
