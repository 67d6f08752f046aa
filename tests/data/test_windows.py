"""The key `window`: long recordings in, and no recording on both sides unless it must be."""

import numpy as np
import pytest

from sdlrepro.benchmark.predictions import Predictions, Training
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.report.statistics import notes_on_groups
from sdlrepro.benchmark.resampling import draw_split
from sdlrepro.benchmark.runs import Draw
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import census
from sdlrepro.data.own import load_path
from sdlrepro.data.splits import Folds, draw_folds


def write(root, lengths):
    """A value is 10,000 times its recording's number, plus its step."""
    for number, (name, length) in enumerate(lengths.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(root / name, 1e4 * number + np.arange(length))
    return root


def steps_of(samples):
    return set(samples.values.ravel().tolist())


def numbers_of(samples):
    return {int(step // 1e4) for step in steps_of(samples)}


@pytest.mark.parametrize("window", [10, "10", "0.5 s", "500ms", ".5 Seconds"])
def test_recordings_are_cut_side_by_side(tmp_path, window):
    write(tmp_path, {"a/1": 35, "a/2": 7, "b/1": 20, "b/2": 10})
    data = load_path(tmp_path, 0.25, 0, window=window, rate=20)
    found = dict(zip(data.inputs, data.samples.samples, strict=True))
    assert {name: (x[0, 0], len(x)) for name, x in found.items()} == {
        **{f"a/1.npy[{n}:{n + 10}]": (n, 10) for n in (0, 10, 20)},
        **{f"b/1.npy[{n}:{n + 10}]": (2e4 + n, 10) for n in (0, 10)},
        **{"a/2.npy": (1e4, 7), "b/2.npy": (3e4, 10)},
    }
    assert data.schema.shape == (10, 1)


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        (0.5, "a time in ms, s, min, h or d"),
        (True, "a whole number of steps"),
        ("0 s", "a whole number of steps"),
        (1, "shorter than two steps"),
        ("2 s", "Give `rate`, or `window` in steps"),
    ],
)
def test_a_window_that_is_no_length_is_refused(tmp_path, window, cause):
    with pytest.raises(ValueError, match=cause):
        load_path(write(tmp_path, {"a/1": 40, "b/1": 40}), 0.25, 0, window=window)


@pytest.mark.parametrize("n_files", [2, 3, 6])
@pytest.mark.parametrize("more", [0, 30], ids=["equal", "unequal"])
def test_no_split_parts_one_of_several_recordings(tmp_path, n_files, more):
    lengths = {f"{label}/{n}": 200 + more * n for label in "ab" for n in range(n_files)}
    load_path(write(tmp_path / "own", lengths), 0.25, 0, window=10).save(tmp_path / "saved")
    whole = Dataset.load(tmp_path / "saved")
    assert "only recording" not in census(whole)
    draws = [Draw(n, 0) for n in range(3)] + [Draw(n, 0, folds=2) for n in range(2)]
    for data in (whole.resplit(*draw_split(whole, draw)) for draw in draws):
        assert numbers_of(data.train).isdisjoint(numbers_of(data.test))
        assert set(data.y_test) == {0, 1}
        for train, held in draw_folds(data.y_train, Folds(5, 0), data.groups_train):
            for number in numbers_of(data.train[train]) & numbers_of(data.train[held]):
                assert numbers_of(data.train[data.y_train == number // n_files]) == {number}


def test_a_classes_only_recording_is_split_in_time_and_the_score_says_so(tmp_path):
    write(tmp_path, {"a/1": 480, "b/1": 200, "b/2": 200, "b/3": 200, "b/4": 200})
    data = load_path(tmp_path, 0.25, 0, window=10)
    assert steps_of(data.train[data.y_train == 0]) == set(range(360))
    assert steps_of(data.test[data.y_test == 0]) == set(range(360, 480))
    run = Predictions.on(data, Label("own", "any"), Training(), data.y_test)
    for said in (census(data), notes_on_groups({"own": [run]})):
        assert "only recording (a/1.npy) is split in time, so the score is for that" in said
    splits = [draw_split(data, Draw(n, 0, folds=4)) for n in range(4)]
    for train, held in splits + draw_folds(data.y_train, Folds(3, 0), data.groups_train):
        train, held = (steps_of(data.samples[rows]) for rows in (train, held))
        assert {step // 40 for step in train}.isdisjoint({step // 40 for step in held})
        assert {step // 1e4 for step in train} & {step // 1e4 for step in held} == {0}


def test_a_users_group_stays_whole_though_it_has_a_classes_only_recording(tmp_path):
    write(tmp_path, dict.fromkeys(["a/ann", "b/ann", "b/bob", "b/cy"], 100))
    data = load_path(tmp_path, 0.25, 0, window=10, groups=r"(\w+)\.")
    assert {0, 1} <= numbers_of(data.train) and numbers_of(data.test) <= {2, 3}


def test_a_given_split_and_unlabelled_recordings_are_cut_too(tmp_path):
    write(tmp_path, dict.fromkeys(["train/a/1", "train/b/1", "test/a/1", "test/b/1", "u/1"], 50))
    data = load_path(tmp_path, 0.25, 0, window=10, unlabelled=str(tmp_path / "u"))
    assert [x.samples.shape for x in (data.train, data.test)] == [(10, 10, 1)] * 2
    assert data.unlabelled.samples.shape == (5, 10, 1) and not data.split_recordings
    assert len(draw_folds(data.y_train, Folds(5, 0), data.groups_train)) == 5


def test_silence_ties_no_recordings_together_and_a_gap_is_no_window(tmp_path, caplog):
    for path in write(tmp_path, {f"{c}/{n}": 50 for c in "ab" for n in range(4)}).glob("*/*"):
        np.save(path, np.r_[np.zeros(10), np.full(10, np.nan), np.load(path)])
    data = load_path(tmp_path, 0.25, 0, window=10)
    assert len(data.samples) == 8 * 5 + 1 and len(set(data.groups)) == 8
    assert "left out 7 windows that are copies" in caplog.text
