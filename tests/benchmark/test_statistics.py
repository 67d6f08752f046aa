"""Intervals and tests: on known cases, and by seeded simulations of coverage and false alarms."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.report.metrics import METRICS, Metric
from sdlrepro.benchmark.report.statistics import (
    bootstrap,
    difference,
    estimate,
    holm,
    p_value,
    wilcoxon_test,
)
from sdlrepro.benchmark.report.table1 import table1
from sdlrepro.benchmark.runs import Draw

ACCURACY = METRICS["accuracy"]


def run(wrong, groups=None, rows=None, n_train=75, draw=None):
    """Predictions that are wrong where a mask says so."""
    y = np.arange(len(wrong)) % 2
    rows = np.arange(len(y)) if rows is None else rows
    return Predictions(Label("d", "m"), Training(n_train), y, y ^ wrong, rows, groups, draw=draw)


def repeats(wrongs, groups=None):
    """On one test set."""
    return [run(wrong, groups, draw=Draw(0, 0)) for wrong in wrongs]


def splits(wrongs, n_train=75):
    """Each on a test set of its own."""
    return [
        run(wrong, None, number + np.arange(len(wrong)), n_train, Draw(0, number))
        for number, wrong in enumerate(wrongs)
    ]


def first(counts, n):
    return np.arange(n) < np.reshape(counts, (-1, 1))


@pytest.mark.parametrize("n_wrong", [0, 30, 1000])
def test_the_interval_of_independent_samples_is_clopper_pearson(n_wrong):
    expected = stats.binomtest(n_wrong, 1000).proportion_ci()
    for groups in (None, np.arange(1000)[::-1]):
        found = estimate([run(np.arange(1000) < n_wrong, groups)])
        np.testing.assert_allclose(found[1:], 100 * np.array(expected))


def test_the_paired_interval_agrees_with_the_t_test():
    own, other = np.random.default_rng(0).random((2, 4000)) < [[0.06], [0.04]]
    expected = stats.ttest_rel(100.0 * own, 100.0 * other).confidence_interval()
    np.testing.assert_allclose(difference([run(own)], [run(other)])[1:], expected, atol=0.08)


def test_an_interval_over_seeds_covers_their_spread():
    alike, apart = (list(map(run, first(n, 1000))) for n in ([50] * 3, [10, 50, 90]))
    assert estimate(alike).value == estimate(apart).value == pytest.approx(5)
    np.testing.assert_allclose(estimate(alike), estimate(alike[:1]), atol=0.3)
    assert estimate(apart).high > 2 * estimate(alike).high
    by_seed = np.array([[1.0], [2.0], [6.0]]) * np.ones(50)
    expected = stats.ttest_1samp(by_seed[:, 0], 0).confidence_interval()
    np.testing.assert_allclose(bootstrap(by_seed)[1:], expected, atol=0.7)


def test_the_corrected_t_test_on_known_cases():
    gaps, base = np.array([2, 5, -1, 4, 3]), splits(first([10] * 5, 25))
    plain = stats.ttest_1samp(gaps, 0).statistic
    expected = 2 * stats.t.sf(plain / np.sqrt(1 + 5 * 25 / 75), 4)
    assert p_value(splits(first(10 + gaps, 25)), base, ACCURACY) == pytest.approx(expected)
    same, near, far = (p_value(splits(first([n] * 5, 25)), base, ACCURACY) for n in (10, 11, 23))
    assert far < 0.001 < near < same == 1
    assert np.isnan(p_value(base[:1], base[:1], ACCURACY))
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


def test_repeats_on_one_test_set_are_no_fresh_samples():
    """15 against 14 right out of 30, ten times over, is one sample's difference."""
    own, other = (repeats(first([n] * 10, 30)) for n in (15, 16))
    expected = stats.ttest_1samp(np.arange(30) == 15, 0).pvalue
    assert p_value(own, other, ACCURACY) == pytest.approx(expected) and expected > 0.3
    assert p_value(repeats(first([2] * 10, 30)), other, ACCURACY) < 0.001


@pytest.mark.slow
@pytest.mark.parametrize(
    ("redrawn", "group_size"),
    [(0, 1), (0.3, 5)],
)
def test_guessers_on_one_test_set_are_rarely_called_different(redrawn, group_size):
    """Each seed redraws a share of the guesses, and a group's samples are guessed alike."""
    rng, groups, alarms = np.random.default_rng(0), np.arange(30 * group_size) // group_size, []
    for _ in range(400):
        guesses = rng.random((2, 1, 30)) < 0.5
        guesses = np.where(rng.random((2, 3, 30)) < redrawn, rng.random((2, 3, 30)) < 0.5, guesses)
        own, other = (repeats(side[:, groups], groups) for side in guesses)
        alarms.append(p_value(own, other, ACCURACY) < 0.05)
    print(f"false alarms: {np.mean(alarms):.1%}")
    assert 0.01 < np.mean(alarms) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize(("n_groups", "a", "b"), [(22, 0.3, 2.7), (8, 1, 4)])
def test_intervals_over_groups_cover_the_error_on_new_groups(n_groups, a, b):
    """Each patient has 40 samples, and an error rate of their own from a beta distribution."""
    rng, groups, covered = np.random.default_rng(0), np.arange(n_groups).repeat(40), []
    for _ in range(500):
        own, other = rng.random((2, len(groups))) < rng.beta(a, b, (2, n_groups))[:, groups]
        error, by_sample = estimate([run(own, groups)]), estimate([run(own)])
        gap = difference([run(own, groups)], [run(other, groups)])
        truth = 100 * a / (a + b)
        covered.append([error.covers(truth), gap.covers(0), by_sample.covers(truth)])
    print("coverage of the error, of a difference, and ignoring groups:", np.mean(covered, axis=0))
    error, gap, by_sample = np.mean(covered, axis=0)
    assert 0.91 < error < 0.99 and 0.92 < gap < 0.99 and by_sample < 0.7


def test_too_few_groups_give_no_interval_and_the_table_says_so():
    wrong = np.arange(60) % 7 == 0
    speaker, patients = (table1([run(wrong, np.arange(60) % n)], {"d": "D"}, {}) for n in (1, 12))
    assert speaker.groups[0] == [["D", "15.00"], ["95% interval", "–"]]
    assert "D is tested on 1 group of samples, too few for an interval" in speaker.caption
    assert "the test set's 12 groups are resampled" in patients.caption
    three = [
        replace(one, groups=np.full(60, number % 3))
        for number, one in enumerate(splits([wrong] * 9))
    ]
    assert np.isnan(p_value(three, three, ACCURACY))


@pytest.mark.slow
def test_a_metric_of_numbers_has_intervals_that_cover():
    rmse = Metric("RMSE", lambda one: np.sqrt(np.mean((one.predicted - one.y) ** 2)), -1, None)
    rng, groups, covered = np.random.default_rng(0), np.arange(40).repeat(3), []
    for _ in range(300):
        y = rng.normal(size=120)
        predicted = y + 300 * rng.normal(size=40)[groups] + 400 * rng.normal(size=120)
        found = Predictions(Label("d", "m"), Training(), y, predicted, np.arange(120), groups)
        covered.append(estimate([found], rmse).covers(500))
    assert 0.91 < np.mean(covered) < 0.99


@pytest.mark.slow
def test_equal_classifiers_are_rarely_called_different():
    """Two nearest-mean classifiers see equally telling features of 3,000 simulated data sets."""
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    signals = rng.normal(size=(3000, 2, 100, 5)) + 0.5 * y[:, None]
    mistakes = []
    for _ in range(10):
        is_test = rng.permutation(np.arange(50) < 13).repeat(2)
        a, b = (signals[:, :, ~is_test & (y == c)].mean(axis=2, keepdims=True) for c in (0, 1))
        mistakes.append((np.vecdot(signals[:, :, is_test] - (a + b) / 2, b - a) > 0) != y[is_test])
    wrong = np.moveaxis(mistakes, 0, 2)  # data sets, classifiers, splits, samples
    found = [p_value(splits(own, 74), splits(other, 74), ACCURACY) for own, other in wrong]
    gaps = np.diff(wrong.mean(axis=3), axis=1)[:, 0]
    corrected = np.mean(np.less(found, 0.05))
    uncorrected = np.mean(stats.ttest_1samp(gaps, 0, axis=1).pvalue < 0.05)
    print(f"{corrected=:.1%} {uncorrected=:.1%}")
    assert corrected < 0.06 and uncorrected > 0.2


def test_wilcoxons_test_is_exact_with_ties():
    assert wilcoxon_test(np.r_[1:6, np.zeros(9)]) == pytest.approx(0.0625)
    assert wilcoxon_test(np.zeros(14)) == 1 and np.isnan(wilcoxon_test(np.arange(1.0, 6)))
    gaps = np.random.default_rng(0).normal(0.8, 1.5, 22).round()
    ranks = stats.rankdata(abs(gaps[gaps != 0]))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    assert len(ranks) > 13 and len(set(ranks)) < 6
    observed = abs(ranks @ np.sign(gaps[gaps != 0]))
    assert wilcoxon_test(gaps) == pytest.approx(np.mean(abs(sums) >= observed))
    untied = np.random.default_rng(0).normal(0.3, 1, 45)
    assert wilcoxon_test(untied) == pytest.approx(stats.wilcoxon(untied, method="exact").pvalue)


@pytest.mark.slow
def test_wilcoxons_test_keeps_its_level_where_most_data_sets_tie():
    rng = np.random.default_rng(0)
    gaps = rng.choice([-1.0, 0, 1], (2000, 14), p=[0.15, 0.7, 0.15])
    gaps[:, 0] = rng.choice([-1, 1], 2000)
    exact = np.mean([wilcoxon_test(one) < 0.05 for one in gaps])
    approximate = np.mean(stats.wilcoxon(gaps, axis=1, method="asymptotic").pvalue < 0.05)
    print(f"{exact=:.1%} {approximate=:.1%}")
    assert 0 < exact < 0.05 < approximate
