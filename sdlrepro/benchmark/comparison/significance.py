"""Tests of whether two classifiers differ. All are two-sided."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05
FEWEST_DATASETS = 6  # with five, even a clean sweep has p = 0.0625
_MOST_TO_ENUMERATE = 13  # data sets


def corrected_t_test(differences: np.ndarray, n_train: float, n_test: float) -> float:
    """The p-value for the differences (n_splits,) in a metric on one data set; NaN for one split.

    Splits share samples, so their mean varies more than if they were independent. Nadeau and Bengio
    (2003) allow for that: the variance is multiplied by 1/n_splits + n_test/n_train.
    """
    if (n := len(differences)) < 2:
        return np.nan
    t = differences.mean() / _standard_error(differences, n_train, n_test)
    return float(2 * stats.t.sf(abs(t), n - 1))


def corrected_margin(values: np.ndarray, n_train: float, n_test: float) -> float:
    """Half the width of that test's interval, for the mean of shares (n_splits,) from 0 to 1."""
    return stats.t.isf(LEVEL / 2, len(values) - 1) * _standard_error(values, n_train, n_test)


def _standard_error(values: np.ndarray, n_train: float, n_test: float) -> float:
    n = len(values)
    # Metrics move in steps. If all splits agree, take it that one might have differed by a sample.
    variance = values.var(ddof=1) if np.ptp(values) > 1e-12 else 1 / (n * n_test**2)
    return np.sqrt(variance * (1 / n + n_test / n_train))


def wilcoxon_test(differences: np.ndarray) -> float:
    """The p-value for the mean differences (n_datasets,); NaN if there are too few to test."""
    if len(differences) < FEWEST_DATASETS:
        return np.nan
    differences = differences.round(10)  # so that ties are ties
    if len(differences) > _MOST_TO_ENUMERATE and differences.any():
        return float(stats.wilcoxon(differences).pvalue)
    # Every choice of signs, as SciPy tries them where there are ties, in a thousandth of its time.
    differences, sums = differences[differences != 0], np.zeros(1)
    for rank in (ranks := stats.rankdata(np.abs(differences))):
        sums = np.r_[sums - rank, sums + rank]
    return float(np.mean(np.abs(sums) >= abs(ranks @ np.sign(differences))))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's (1979) correction for making all these tests. NaN is a test that was not made."""
    corrected = np.array(p_values, float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
