"""The splits, the metrics and the table of a comparison."""

from time import process_time

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sdlrepro.benchmark.config.schema import TASK_METRICS, Evaluation
from sdlrepro.benchmark.evaluating import cpu_clock
from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.report.comparison import comparison_table, list_splits
from sdlrepro.benchmark.report.metrics import METRICS, Metric, by_class
from sdlrepro.benchmark.report.mistakes import number_format
from sdlrepro.benchmark.report.summary import Comparison
from sdlrepro.benchmark.resampling import draw_split
from sdlrepro.benchmark.runs import Draw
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
    result = Predictions(Label("d", "m"), y=y, predicted=predicted, scores=scores)
    assert {n: METRICS[n].of(result) for n in TASK_METRICS["classification"]} == pytest.approx(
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
        [by_class(result)[key] for key in ("precision", "recall")], [precision, recall]
    )


def compared(accuracies, n_splits=4, metric="accuracy", keep_split=False):
    """`accuracies` by data set and method, in hundredths. None is a failure on the last split."""
    runs, y, rows = [], np.zeros(100, int), np.arange(100)
    for dataset, row in enumerate(accuracies):
        for method, accuracy in zip(["A", "B & co", "C"], row, strict=True):
            for split in range(n_splits):
                label, draw = Label(f"d{dataset}", method), Draw(0, split)
                wrong, own = 1 * (rows >= (accuracy or 99) - split), rows + split * (not keep_split)
                if accuracy is None and split == n_splits - 1:
                    runs.append(Predictions(label, draw=draw, failure="<oops>"))
                else:
                    runs.append(Predictions(label, Training(300), y, wrong, own, draw=draw))
    titles = {f"d{n}": f"D{n}" for n in range(len(accuracies))}
    keys = {"repeats": n_splits, "keep_split": keep_split, "metric": metric, "compare_with": "A"}
    comparison = Comparison(runs, Evaluation(**keys), titles)
    return comparison, comparison_table(comparison)


def test_the_table_has_means_marks_ranks_and_the_test_across_data_sets(tmp_path):
    comparison, table = compared([[90, 90 + (-1) ** n * n, 60 + n] for n in range(8)])
    table.save(tmp_path / "t.tex")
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
    table = compared([[90, 80, 70]], n_splits=1)[1]
    assert "One split is too few" in table.caption and table.groups[0][0][1] == "90.0 (82.4–95.1)"
    assert "failed (1)" in compared([[None] * 3])[1].groups[0][0]


def test_on_one_test_set_only_a_gap_beyond_its_sampling_error_is_marked():
    fresh, kept = (compared([[90, 91, 60]], 8, keep_split=keeps)[1] for keeps in (False, True))
    assert [cell[-1] for cell in fresh.groups[0][0][2:]] == ["↑", "↓"]
    assert [cell[-1] for cell in kept.groups[0][0][2:]] == ["4", "↓"]
    assert "both the test samples and the seeds" in kept.caption


def test_a_metric_may_be_no_share_and_better_when_smaller(monkeypatch):
    wrong = Metric("mistakes", lambda run: np.sum(run.predicted), -1, None, has_unit=True)
    monkeypatch.setitem(METRICS, "mistakes", wrong)
    comparison, table = compared([[90, 95, 60]], metric="mistakes")
    assert table.groups[0][0][1:] == ["11.50 ± 1.29", "6.50 ± 1.29 ↓", "41.50 ± 1.29 ↑"]
    assert [type(cell) is str for cell in table.groups[0][0][1:]] == [True, False, True]  # bold
    assert comparison.overall["mean_rank"].tolist() == [2, 1, 3]
    assert table.groups[1][1][2:] == ["1 / 0 / 0", "0 / 0 / 1"] and "percent" not in table.caption


def test_what_can_be_listed_is_listed_beside_a_split_that_cannot_be_drawn(read, tmp_path):
    draws, label = [Draw(1, 0, n_per_class=n) for n in (2, 11)], Label("d", "m")
    scores, first = np.array([[-1.5e-6, 2e-7, -3.0]]), np.zeros(1, int)
    runs = [
        Predictions(label, Training(), first, first, first, draw=draws[0], scores=scores),
        Predictions(label, draw=draws[1], failure="too few"),
    ]
    splits, classes, predictions = (tmp_path / f"{name}.csv" for name in "abc")
    list_splits(read(X=X, y=Y)[0], runs, draws, splits, [predictions], classes)
    assert pd.read_csv(splits)["n_per_class"].tolist() == [2] * 60
    assert pd.read_csv(predictions).filter(like="score").to_numpy() == pytest.approx(scores)


def test_compiling_is_no_part_of_a_columns_time():
    function = numba.njit(lambda x: np.sum(x))
    with cpu_clock() as clock:
        began, whole = clock(), process_time()
        function.compile("(float64[:],)")
        assert 0 <= clock() - began < (process_time() - whole) / 2


@pytest.mark.parametrize(
    ("true", "predicted", "shown"),
    [(5.0009, 5.000902, "5.000902"), (12.3456, 14.5678, "14.6"), (0.0, 0.0, "0")],
)
def test_the_sheet_of_errors_has_enough_digits_to_show_them(true, predicted, shown):
    run = Predictions(Label("", ""), y=np.array([true]), predicted=np.array([predicted]))
    assert format(predicted, number_format(run)) == shown
