"""How rare a score is, from the scores of held-out normal data, and also beyond the largest."""

from typing import NamedTuple

import numpy as np

_FEWEST, _MOST = 15, 100  # of the largest scores, to which the tail is fitted
_STRAY_SHARE, _STRAYS = 0.12, 5  # so many of the training data may be faults
_STRAY_GAP = 9  # times the gap that the tail leads one to expect
_LEAST_SCALE = 0.05


class Tail(NamedTuple):
    scores: np.ndarray  # rising
    log_counts: np.ndarray  # how many of the held-out scores are expected to be as high

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.log_counts)

    def score_of(self, log_count: float) -> float:
        return float(np.interp(-log_count, -self.log_counts, self.scores))


def fit_tail(scores: np.ndarray, has_strays: bool) -> Tail:
    """The ranks, and above the k-th largest score an exponential tail, whose scale is uncertain.

    In such a tail, the gap below the i-th score, times i, is exponential with the tail's scale
    (Rényi). If it `has_strays`, the scores above a far wider gap are faults, and are left out.
    """
    falling = -np.sort(-scores)
    k = max(min(np.clip(len(falling) // 10, _FEWEST, _MOST), len(falling) // 2), 1)
    room = has_strays * min(max(_STRAYS, int(_STRAY_SHARE * len(falling))), len(falling) // 3)
    while n_strays := _count_strays(falling, k, room):
        falling, room = falling[n_strays:], room - n_strays
    ranks = np.unique(np.geomspace(len(falling), min(k + 1, len(falling)), 64).astype(int))[::-1]
    body = falling[ranks - 1]
    scale = max(np.mean(falling[:k] - body[-1]), _LEAST_SCALE)
    beyond = np.geomspace(0.25, 1e4, 64)
    return Tail(
        np.r_[body[0] - 1e4, body, body[-1] + scale * beyond],
        np.r_[np.log(ranks[0]) + 1e3, np.log(ranks), np.log(ranks[-1]) - k * np.log1p(beyond / k)],
    )


def _count_strays(falling: np.ndarray, k: int, most: int) -> int:
    """The scores above the first gap that is far wider than the next k lead one to expect."""
    gaps = -np.diff(falling) * np.arange(1, len(falling))
    for n in range(1, most + 1):
        if gaps[n - 1] > _STRAY_GAP * max(gaps[n : n + k].mean(), _LEAST_SCALE):
            return n
    return 0
