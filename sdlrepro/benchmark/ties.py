"""Which of a search's equally good choices is kept.

On little data many choices tie. One at the grid's edge is the likeliest to fail on new samples.
"""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from sdlrepro._base.values import Options


def count_edges(choices: Sequence[Options]) -> np.ndarray:
    """For each choice, the number of its arguments that are the least or greatest of all."""
    ranks = _ranks(choices)
    return ((ranks == 0) | (ranks == ranks.max(axis=0))).sum(axis=1)


def central_best(choices: Sequence[Options], errors: Sequence[float], last: bool = False) -> int:
    """The lowest error; then the fewest edges; then the middle of the tied; then the order."""
    tied = np.flatnonzero(np.round(errors, 9) == np.round(errors, 9).min())[:: -1 if last else 1]
    ranks = _ranks(choices)[tied]
    distances = np.abs(ranks - (ranks.min(axis=0) + ranks.max(axis=0)) / 2).sum(axis=1)
    return int(tied[np.lexsort([distances, count_edges(choices)[tied]])[0]])


def _ranks(choices: Sequence[Options]) -> np.ndarray:
    """(n_choices, n_axes): the place of each value among those of its argument, if numbers."""
    axes = [[choice.get(key) for choice in choices] for key in choices[0]]
    ordered = [axis for axis in axes if all(isinstance(value, Real) for value in axis)]
    ranks = [np.unique(np.array(axis), return_inverse=True)[1] for axis in ordered]
    return np.reshape(ranks, (len(ordered), len(choices))).T
