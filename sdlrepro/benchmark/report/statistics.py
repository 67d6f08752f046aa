"""95% intervals. Errors are in percent."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from sdlrepro.benchmark.records import Score

RESAMPLES = 4000


Runs = list[Score]  # one classifier's scores, with one seed or several


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def covers(self, value: float | None) -> bool | None:
        return None if value is None else bool(self.low <= value <= self.high)


def by_dataset(scores: list[Score]) -> dict[str, dict[str, Runs]]:
    """Table 1's scores by data set, and then by column."""
    table: dict[str, dict[str, Runs]] = {}
    for score in scores:
        table.setdefault(score.label.dataset, {}).setdefault(score.label.method, []).append(score)
    return table


def binomial(score: Score) -> Estimate:
    return exact_error(len(score.wrong), score.n_test)


def exact_error(n_wrong: int, n_test: int) -> Estimate:
    """A test error with its exact (Clopper–Pearson) interval."""
    interval = binomtest(n_wrong, n_test).proportion_ci()
    return Estimate(100 * n_wrong / n_test, 100 * interval.low, 100 * interval.high)


def mean_error(runs: Runs) -> Estimate:
    error = binomial(runs[0]) if len(runs) == 1 else paired(_losses(runs))
    return error._replace(low=max(error.low, 0))


def spread(errors: list[float]) -> float | None:
    """The sample standard deviation over the seeds, if there are several."""
    return float(np.std(errors, ddof=1)) if len(errors) > 1 else None


def lead(winner: Runs, loser: Runs) -> Estimate:
    """The loser's mean error minus the winner's, on one test set."""
    return paired(_losses(loser), _losses(winner))


def paired(first: np.ndarray, second: np.ndarray | None = None) -> Estimate:
    """The mean of first − second, with a bootstrap over the test samples, widened for the seeds.

    Each is the loss on each test sample: (n_test,), or (n_seeds, n_test).
    """
    sides = [np.atleast_2d(side) for side in (first, second) if side is not None]
    kinds, counts = np.unique(np.vstack(sides), axis=1, return_counts=True)
    rng = np.random.default_rng(0)
    draws = np.vstack([counts, rng.multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)])
    n_first = len(sides[0])
    means = np.split(draws @ kinds.T / counts.sum(), [n_first], axis=1)
    totals = [
        by_seed.mean(axis=1) + luck_of_seeds(by_seed.shape[1], rng) @ by_seed[0]
        for by_seed in means[: len(sides)]
    ]
    return summarise(totals[0] - sum(totals[1:]))


def _losses(runs: Runs) -> np.ndarray:
    return np.array([100.0 * np.bincount(run.wrong, minlength=run.n_test) for run in runs])


def luck_of_seeds(n_seeds: int, rng: np.random.Generator) -> np.ndarray:
    """(1 + n_resamples, n_seeds): weights on the seeds' errors, for what other seeds might change.

    The weighted sum follows Student's t, as a mean of few seeds does; resampling them would give
    too short an interval. The first row is zero, and so is every row for one seed.
    """
    draws = rng.standard_normal((RESAMPLES, n_seeds))
    scales = np.sqrt(n_seeds * rng.chisquare(max(n_seeds - 1, 1), (RESAMPLES, 1)))
    return np.vstack([np.zeros(n_seeds), (draws - draws.mean(axis=1, keepdims=True)) / scales])


def summarise(resampled: np.ndarray) -> Estimate:
    """From a statistic as measured, followed by its resamples."""
    low, high = np.percentile(resampled[1:], [2.5, 97.5])
    return Estimate(float(resampled[0]), float(low), float(high))
