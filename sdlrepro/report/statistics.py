"""95% intervals. Errors are in percent."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from sdlrepro.records import Score, TextureRun

_RESAMPLES = 4000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def by_dataset(scores: list[Score]) -> dict[str, dict[str, Score]]:
    """Table 1's scores by data set, and then by column."""
    table: dict[str, dict[str, Score]] = {}
    for score in scores:
        table.setdefault(score.label.dataset, {})[score.label.method] = score
    return table


def binomial(score: Score) -> Estimate:
    """A test error with its exact (Clopper–Pearson) interval."""
    interval = binomtest(len(score.wrong), score.n_test).proportion_ci()
    return Estimate(score.error, 100 * interval.low, 100 * interval.high)


def lead(winner: Score, loser: Score) -> Estimate:
    """The loser's error minus the winner's, on one test set."""
    return paired(*(100.0 * np.bincount(s.wrong, minlength=s.n_test) for s in (loser, winner)))


def paired(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The mean of first − second over the same test samples, with a bootstrap over the samples."""
    values, counts = np.unique(first - second, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(first), counts / len(first), _RESAMPLES)
    return summarise(np.vstack([counts, draws]) @ values / len(first))


class TextureErrors:
    """Table 2's errors, resampled over spatial blocks of the test patches and over the repeats.

    All methods and sizes see the same resamples, so any function of them is a paired estimate.
    """

    def __init__(self, runs: list[TextureRun]) -> None:
        self.sizes = sorted({run.m for run in runs})
        self._runs = {m: [run.methods for run in runs if run.m == m] for m in self.sizes}
        self._block_sizes = np.array(runs[0].block_sizes)
        self.n_repeats = len(runs) // len(self.sizes)
        rng = np.random.default_rng(0)
        self._blocks, self._repeats = (
            np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), _RESAMPLES)])
            for n in (len(self._block_sizes), self.n_repeats)
        )

    def resampled(self, m: int, method: str) -> np.ndarray:
        """The mean error as measured, followed by its value in each resample."""
        wrong = np.array([run[method].wrong_by_block for run in self._runs[m]])
        total = np.vecdot(self._repeats @ wrong, self._blocks) / self.n_repeats
        return 100 * total / np.maximum(self._blocks @ self._block_sizes, 1)

    def gain(self, m: int) -> np.ndarray:
        """(REC BL − SDL-D BL)/REC BL in percent, as `resampled` lays it out; 0 if REC BL is."""
        rec, sdl = self.resampled(m, "REC BL"), self.resampled(m, "SDL-D BL")
        return 100 * np.divide(rec - sdl, rec, out=np.zeros_like(rec), where=rec > 0)

    def errors(self, m: int) -> dict[str, Estimate]:
        return {method: summarise(self.resampled(m, method)) for method in self._runs[m][0]}

    def std(self, m: int, method: str) -> float | None:
        """The sample standard deviation over the repeats, if there are several."""
        errors = [run[method].error for run in self._runs[m]]
        return float(np.std(errors, ddof=1)) if len(errors) > 1 else None


def summarise(resampled: np.ndarray) -> Estimate:
    """From a statistic as measured, followed by its resamples."""
    low, high = np.percentile(resampled[1:], [2.5, 97.5])
    return Estimate(float(resampled[0]), float(low), float(high))
