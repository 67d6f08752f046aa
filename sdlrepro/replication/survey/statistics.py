"""95% intervals over the survey's pairs of textures."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from sdlrepro.benchmark.report.statistics import RESAMPLES, Estimate, summarise


def over_pairs(statistic: Callable[..., float], *columns: ArrayLike) -> Estimate:
    """A statistic of the survey's columns (n_pairs,), with a bootstrap over the pairs."""
    table = np.array(columns)
    n = table.shape[1]
    draws = [np.arange(n), *np.random.default_rng(0).integers(n, size=(RESAMPLES, n))]
    return summarise(np.array([statistic(*table[:, rows]) for rows in draws]))


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's ρ; 0 if either is constant."""
    a, b = (ranks - ranks.mean() for ranks in rankdata([first, second], axis=1))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
