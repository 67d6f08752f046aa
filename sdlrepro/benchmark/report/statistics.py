"""95% intervals and two-sided tests, for any metric. docs/benchmark/comparison.md explains them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.metrics import ERROR, Metric
from sdlrepro.data.windows import lone_note

LEVEL = 0.05
RESAMPLES = 4000
FEWEST_DATASETS = 6  # with five, even a clean sweep has p = 0.0625
FEWEST_GROUPS = 5
_MOST_BLOCKS = 100  # more groups than this are left out several at a time

Runs = Sequence[Predictions]  # one column's on one data set, with several seeds or splits


class Estimate(NamedTuple):
    """Its ends are NaN if the test samples come from too few groups."""

    value: float
    low: float
    high: float

    def covers(self, value: float | None) -> bool | None:
        return None if value is None or np.isnan(self.low) else bool(self.low <= value <= self.high)

    def named(self, name: str, prefix: str = "") -> dict[str, float]:
        """As three columns of a CSV."""
        prefix = prefix or name
        return {name: self.value, f"{prefix}_low": self.low, f"{prefix}_high": self.high}


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def estimate(runs: Runs, metric: Metric = ERROR) -> Estimate:
    """The metric's mean over the runs."""
    n_test, whole = len(runs[0].y), metric.whole
    if not n_test:
        return UNKNOWN
    if metric.losses and _are_independent(runs):
        if whole and len(runs) == 1 and runs[0].y.ndim == 1:  # each sample is right or wrong
            return _clopper_pearson(metric.of(runs[0]), whole, n_test)
        found = bootstrap(_losses(runs, metric))
    else:
        found = _t_interval(*_student(runs, (), metric))
        mean, margin = found.value, found.high - found.value
        if whole and _have_one_test_set(runs) and np.isfinite(margin):
            # A few groups often hold most mistakes. Korn and Graubard (1998) allow for that skew by
            # the exact interval for as many independent samples as would have this margin.
            worth = mean * (whole - mean) * (stats.norm.isf(LEVEL / 2) / margin) ** 2
            found = _clopper_pearson(mean, whole, min(worth or _count_groups(runs), n_test))
    is_bounded = whole or metric.has_unit
    return Estimate(found.value, *np.clip(found[1:], 0, whole)) if is_bounded else found


def difference(runs: Runs, others: Runs, metric: Metric = ERROR) -> Estimate:
    """The mean of `runs` minus that of `others`, which were tested on the same samples."""
    if _are_independent(runs) and metric.losses:
        own, other = _losses(runs, metric), _losses(others, metric)
        return bootstrap(own - other) if runs[0].draw else bootstrap(own, other)
    return _t_interval(*_student(runs, others, metric))


def p_value(runs: Runs, others: Runs, metric: Metric) -> float:
    """Of that difference; NaN for one split, or too few groups."""
    mean, error, degrees = _student(runs, others, metric) if len(runs) > 1 else (np.nan, 1, 1)
    return float(2 * stats.t.sf(abs(mean) / error, degrees))


def notes_on_groups(runs_by_title: Mapping[str, Runs]) -> str:
    """Sentences for a caption, on the data sets whose test samples are not independent."""
    notes = ""
    for title, runs in runs_by_title.items():
        groups = f"{(count := _count_groups(runs)):,} group{'s' * (count != 1)}"
        if count < FEWEST_GROUPS:
            notes += (
                f" {title} is tested on {groups} of samples, too few for an interval or a test: "
                f"that takes {FEWEST_GROUPS}."
            )
        elif _have_one_test_set(runs) and not _are_independent(runs):
            notes += f" On {title}, the test set's {groups} are resampled, and not its samples."
        notes += lone_note(sorted({name for run in runs for name in run.split_recordings}), title)
    return notes


def _have_one_test_set(runs: Runs) -> bool:
    return all(np.array_equal(run.rows, runs[0].rows) for run in runs)


def _count_groups(runs: Runs) -> int:
    """In all their test sets. Without groups, each sample is one."""
    return len(np.unique(np.concatenate([_groups(run) for run in runs])))


def _groups(run: Predictions) -> np.ndarray:
    return run.rows if run.groups is None else run.groups


def _are_independent(runs: Runs) -> bool:
    """Whether all have one test set, in which no two samples share a group."""
    return _have_one_test_set(runs) and _count_groups(runs) == len(runs[0].y) >= FEWEST_GROUPS


def _losses(runs: Runs, metric: Metric) -> np.ndarray:
    assert metric.losses
    return np.array([metric.losses(run) for run in runs])


def _clopper_pearson(value: float, whole: float, n: float) -> Estimate:
    """The exact interval of a share of n independent samples."""
    count = n * value / whole
    low = stats.beta.ppf(LEVEL / 2, count, n - count + 1) if value > 0 else 0
    high = stats.beta.isf(LEVEL / 2, count + 1, n - count) if value < whole else 1
    return Estimate(float(value), whole * float(low), whole * float(high))


def _t_interval(mean: float, error: float, degrees: float) -> Estimate:
    return Estimate(mean, *(mean + error * stats.t.ppf([LEVEL / 2, 1 - LEVEL / 2], degrees)))


def _student(runs: Runs, others: Runs, metric: Metric) -> tuple[float, float, float]:
    """A mean, or a difference of two, with its standard error and degrees of freedom."""

    def measured(kept: np.ndarray | None = None) -> list[np.ndarray]:
        """Each side's value by run. Runs of the same draws make one side, of differences."""
        own, other = (
            np.array([metric.of(run if kept is None else run.take(kept)) for run in side])
            for side in (runs, others)
        )
        return [own] if not others else [own - other] if runs[0].draw else [own, -other]

    sides, n_groups = measured(), _count_groups(runs)
    mean, n_test = sum(map(np.mean, sides)), np.mean([len(run.y) for run in runs])
    if n_groups < FEWEST_GROUPS:
        return mean, np.nan, np.nan
    # Shares move in steps. Where nothing varies, take it that one sample might have.
    least = max(((metric.whole or 0) / n_test) ** 2, 1e-100)
    if not _have_one_test_set(runs):
        # Splits share samples, so their mean varies more than if they were independent. Nadeau and
        # Bengio (2003) allow for that by the term n_test/n_train.
        n, n_train = len(runs), np.mean([run.training.n_samples for run in runs])
        varies = np.ptp(sides[0]) > (0 if metric.has_unit else 1e-12)
        variance = sides[0].var(ddof=1) if varies else least / n
        return mean, np.sqrt(variance * (1 / n + n_test / n_train)), min(n, n_groups) - 1
    # Repeats bring no new test samples. The jackknife over their groups gives that sampling error,
    # each side's seeds add theirs, and the degrees of freedom are Welch's.
    places = np.unique(_groups(runs[0]), return_inverse=True)[1]
    n = min(n_groups, _MOST_BLOCKS)
    blocks = np.random.default_rng(0).permutation(n_groups)[places] % n
    left_out = [sum(map(np.mean, measured(blocks != block))) for block in range(n)]
    terms = [(max((n - 1) * np.var(left_out), least), n - 1)]
    terms += [(side.var(ddof=1) / len(side), len(side) - 1) for side in sides if len(side) > 1]
    variances, degrees = np.transpose(terms)
    return mean, np.sqrt(variances.sum()), variances.sum() ** 2 / (variances**2 / degrees).sum()


def bootstrap(first: np.ndarray, second: np.ndarray | None = None) -> Estimate:
    """The mean of first − second, resampled over independent samples, widened for the seeds.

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


def spread(errors: list[float]) -> float | None:
    """The sample standard deviation over the seeds, if there are several."""
    return float(np.std(errors, ddof=1)) if len(errors) > 1 else None


def wilcoxon_test(differences: np.ndarray) -> float:
    """The exact p-value for the mean differences (n_datasets,); NaN if there are too few to test.

    It counts every choice of signs. SciPy would approximate that where there are ties.
    """
    if len(differences) < FEWEST_DATASETS:
        return np.nan
    differences = differences.round(10)  # so that ties are ties
    differences = differences[differences != 0]
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)  # tied ones may end in a half
    chances = np.ones(1)  # of each sum of the ranks that get a plus
    for rank in ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    return min(2 * float(chances[: smaller + 1].sum()), 1.0)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's (1979) correction for making all these tests. NaN is a test that was not made."""
    corrected = np.array(p_values, float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
