"""The splits, the metrics and the tests of a comparison."""

import io
from time import process_time

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from sdlrepro._base.spreadsheet import csv_text
from sdlrepro.benchmark.comparison.listings import prediction_rows, split_rows
from sdlrepro.benchmark.comparison.resampling import Draw, draw_split
from sdlrepro.benchmark.comparison.results import Failure, Result
from sdlrepro.benchmark.comparison.significance import corrected_t_test, holm, wilcoxon_test
from sdlrepro.benchmark.comparison.summary import Comparison, score_rows
from sdlrepro.benchmark.comparison.table import comparison_table
from sdlrepro.benchmark.comparison.timing import cpu_clock
from sdlrepro.benchmark.records import Label
from sdlrepro.data.own import load_path

Y = np.repeat([0, 1, 2], [30, 20, 10])
X = np.arange(60.0)[:, None] + np.zeros(3)


@pytest.fixture
def read(tmp_path):
    def read(**arrays):
        np.savez(tmp_path / "d.npz", **arrays)
        data = load_path(tmp_path / "d.npz", 0.3, 0)
        return data, np.r_[data.y_train, data.y_test]

    return read


def test_split_0_is_the_sources_own_and_the_others_keep_its_counts(read):
    data, y = read(X_train=X[::3], y_train=Y[::3], X_test=X[1::3], y_test=Y[1::3])
    first, *others = (draw_split(data, Draw(1, number)) for number in range(5))
    assert first.train.tolist() == list(range(20))
    assert len({tuple(split.train) for split in [first, *others]}) == 5
    for train, test in others:
        assert sorted([*train, *test]) == list(range(40))
        assert np.bincount(y[train]).tolist() == np.bincount(data.y_train).tolist()
    few = draw_split(data, Draw(1, 0, n_per_class=2))
    assert few.held_out.tolist() == first.held_out.tolist() and len(few.train) == 6


def test_each_round_of_folds_tests_every_sample_once(read):
    data, y = read(X=X, y=Y)
    tests = [draw_split(data, Draw(1, number, folds=5)).held_out for number in range(10)]
    assert sorted(np.concatenate(tests[:5])) == sorted(np.concatenate(tests[5:])) == [*range(60)]
    assert {tuple(np.bincount(y[test])) for test in tests} == {(6, 4, 2)}
    assert len({tuple(test) for test in tests}) == 10


def test_a_learning_curve_only_adds_samples_and_tests_on_the_rest(read):
    data, y = read(X=X, y=Y)
    few, more = (draw_split(data, Draw(1, 3, n_per_class=n)) for n in (2, 9))
    assert np.bincount(y[more.train]).tolist() == [9] * 3 and {*few.train} < {*more.train}
    assert sorted([*more.train, *more.held_out]) == list(range(60))
    with pytest.raises(ValueError, match="10 training samples of class '2', and needs 11"):
        draw_split(data, Draw(1, 3, n_per_class=11))


@pytest.mark.parametrize(
    "design", [{}, {"folds": 3}, {"n_per_class": 3}, {"folds": 3, "n_per_class": 3}]
)
@pytest.mark.parametrize("groups", [np.arange(60) // 2, np.arange(60) % 10])
def test_no_group_crosses_a_split(read, design, groups):
    data, _ = read(X=X, y=Y, groups=groups)
    own = groups[np.r_[data.X_train, data.X_test][:, 0].astype(int)]
    for number in range(6):
        train, test = draw_split(data, Draw(1, number, **design))
        assert len(test) and not {*own[train]} & {*own[test]}


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_metrics_are_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y, scores = rng.integers(n_classes, size=80), rng.dirichlet(np.ones(n_classes), 8).repeat(10, 0)
    predicted = scores.argmax(axis=1)
    result = Result(np.arange(80), y, predicted, scores, True, 9, 0.0, 0.0)
    assert result.metrics() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "macro_f1": metrics.f1_score(y, predicted, average="macro"),
            "auc": metrics.roc_auc_score(
                y, scores[:, 1] if n_classes == 2 else scores, multi_class="ovr"
            ),
        }
    )
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        y, predicted, zero_division=np.nan
    )
    np.testing.assert_allclose(
        [result.by_class()[key] for key in ("precision", "recall")], [precision, recall]
    )


def test_the_tests_on_known_cases():
    differences = np.array([0.02, 0.05, -0.01, 0.04, 0.03])
    plain = stats.ttest_1samp(differences, 0).statistic
    expected = 2 * stats.t.sf(plain / np.sqrt(1 + 5 * 25 / 75), 4)
    assert corrected_t_test(differences, 75, 25) == pytest.approx(expected)
    assert corrected_t_test(np.zeros(5), 75, 25) == 1
    assert (
        corrected_t_test(np.full(5, 0.5), 75, 25)
        < 0.001
        < corrected_t_test(np.full(5, 0.04), 75, 25)
    )
    assert np.isnan([corrected_t_test(np.ones(1), 75, 25), wilcoxon_test(np.arange(1.0, 6))]).all()
    assert wilcoxon_test(np.arange(1.0, 7)) == pytest.approx(2 / 64)
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


@pytest.mark.slow
def test_equal_classifiers_are_rarely_called_different():
    """Two nearest-mean classifiers see equally telling features of 10,000 simulated data sets."""
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    signals = rng.normal(size=(10_000, 2, 100, 5)) + 0.5 * y[:, None]
    accuracies = []
    for _ in range(10):
        is_test = rng.permutation(np.arange(50) < 13).repeat(2)
        first, second = (
            signals[:, :, ~is_test & (y == c)].mean(axis=2, keepdims=True) for c in (0, 1)
        )
        lead = np.vecdot(signals[:, :, is_test] - (first + second) / 2, second - first)
        accuracies.append(((lead > 0) == y[is_test]).mean(axis=2))
    differences = np.diff(accuracies)[..., 0].T
    corrected = np.mean([corrected_t_test(one, 74, 26) < 0.05 for one in differences])
    uncorrected = np.mean(stats.ttest_1samp(differences, 0, axis=1).pvalue < 0.05)
    across = np.mean(
        [wilcoxon_test(ten) < 0.05 for ten in differences.mean(axis=1).reshape(-1, 10)]
    )
    print(f"{corrected=:.1%} {uncorrected=:.1%} {across=:.1%}")
    assert corrected < 0.06 and across < 0.065 and uncorrected > 0.2


def compared(accuracies, n_splits=4):
    """`accuracies` by data set and method, in hundredths. None is a failure on the last split."""
    results = []
    for dataset, row in enumerate(accuracies):
        for method, accuracy in zip(["A", "B & co", "C"], row, strict=True):
            for split in range(n_splits):
                wrong = np.arange(100) >= (accuracy or 99) - split
                result = Result(
                    wrong, np.zeros(100, int), 1 * wrong, np.zeros((100, 2)), True, 300, 1, 1
                )
                is_lost = accuracy is None and split == n_splits - 1
                results.append(
                    (
                        Label(f"d{dataset}", method),
                        Draw(0, split),
                        Failure("<oops>") if is_lost else result,
                    )
                )
    comparison = Comparison(score_rows(results), "accuracy", "A")
    titles = {f"d{n}": f"D{n}" for n in range(len(accuracies))}
    return comparison, comparison_table(comparison, titles, "4 splits")


def test_the_table_has_means_marks_ranks_and_the_test_across_data_sets(tmp_path):
    comparison, table = compared([[90, 90 + (-1) ** n * n, 60 + n] for n in range(8)])
    table.write(tmp_path / "t")
    assert table.groups[0][2] == ["D2", "88.5 ± 1.3", "90.5 ± 1.3 ↑", "60.5 ± 1.3 ↓"]
    assert table.groups[1] == [
        ["mean rank", "1.44", "1.56", "3.00"],
        ["wins / ties / losses", "–", "3 / 1 / 4", "0 / 0 / 8"],
        ["p across data sets", "–", "0.81", f"{2 * 2 / 256:.2g}"],
    ]
    assert comparison.cliques() == [["A", "B & co"]]
    for suffix, bold in {"md": "**88.5 ± 1.3**", "html": "<b>88.5", "tex": r"\textbf{88.5"}.items():
        assert (tmp_path / f"t.{suffix}").read_text().count(bold) == 2 + 4
    assert "B &amp; co" in (tmp_path / "t.html").read_text()
    assert pd.read_csv(tmp_path / "t.csv")["mean"][0] == pytest.approx(0.885)


def test_a_gap_has_its_reason_and_no_mean_and_too_few_are_not_tested():
    comparison, table = compared([[90, None, 60], [70, 80, 60]])
    assert table.groups[0][0][2] == "failed (1)" and "(1) B & co on D0: <oops>." in table.caption
    assert comparison.overall["mean_rank"].tolist() == [2, 1, 3]
    assert "too few data sets" in table.caption
    assert "One split is too few" in compared([[90, 80, 70]], n_splits=1)[1].caption
    assert "failed (1)" in compared([[None] * 3])[1].groups[0][0]


def test_the_splits_that_can_be_drawn_are_listed_beside_one_that_cannot(read):
    _, *rows = split_rows(read(X=X, y=Y)[0], [Draw(1, 0, n_per_class=n) for n in (2, 11)])
    assert [row[1] for row in rows] == [2] * 60


def test_small_negative_scores_are_listed_as_numbers(read):
    scores, first = np.array([[-1.5e-6, 2e-7, -3.0]]), np.zeros(1, int)
    result = Result(first, first, first, scores, False, 9, 0, 0)
    text = csv_text(prediction_rows(read(X=X, y=Y)[0], Draw(1, 0), [(Draw(1, 0), result)]))
    assert pd.read_csv(io.StringIO(text)).filter(like="score").to_numpy() == pytest.approx(scores)


def test_compiling_is_no_part_of_a_columns_time():
    function = numba.njit(lambda x: np.sum(x))
    with cpu_clock() as clock:
        began, whole = clock(), process_time()
        function.compile("(float64[:],)")
        assert 0 <= clock() - began < (process_time() - whole) / 2


@pytest.mark.parametrize("n", [6, 7, 14])
@pytest.mark.parametrize("places", [0, 9], ids=["ties", "no ties"])
def test_wilcoxons_test_is_scipys(n, places):
    differences = np.random.default_rng(n).normal(0.8, 1.5, n).round(places)
    assert wilcoxon_test(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)
