"""Choosing how many windows an image gets: how much it matters where a pattern lies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

_NEAR_TIE = 1.2
_FEWEST_MISTAKES = 5  # with fewer, no gain could be clear


class Trial(NamedTuple):
    """Cross-validation with some number of windows."""

    loss: float
    is_wrong: np.ndarray  # (n_samples,)


def choose_windows(counts: Sequence[int], validate: Callable[[int], Trial]) -> int:
    """One of the rising counts, of which the first is 1."""
    best, trials = 1, [validate(1)]
    if np.count_nonzero(trials[0].is_wrong) < _FEWEST_MISTAKES:
        return 1
    for count in counts[1:]:
        # A subsample favours few windows, so near ties go to more.
        if (trial := validate(count)).loss > _NEAR_TIE * min(each.loss for each in trials):
            break
        best, trials = count, [*trials, trial]
    # Invariance is given up only for a clear gain: here, two standard errors in a sign test.
    mended = trials[0].is_wrong.astype(int) - trials[-1].is_wrong
    return best if mended.sum() > 2 * np.sqrt(np.count_nonzero(mended)) else 1
