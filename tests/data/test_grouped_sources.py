"""A group stays on one side of a split, and a data set can be split again."""

import numpy as np
import pandas as pd
import pytest

from sdlrepro.benchmark.sources.readers import load_sklearn_digits
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.folders import sets_in
from sdlrepro.data.labelled import census, from_split
from sdlrepro.data.own import load_path

PATIENTS = np.arange(48) * 5 % 12
Y = PATIENTS % 2
X = np.c_[PATIENTS, np.random.default_rng(0).normal(size=(48, 9))]
FRAME = pd.DataFrame(X).add_prefix("f")


def npz(folder, **arrays):
    np.savez(folder / "a.npz", **arrays)
    return folder / "a.npz"


def sources(folder):
    yield npz(folder, X=X, y=Y, Groups=PATIENTS), {}
    yield npz(folder, X=X, y=Y, patient=PATIENTS.astype(str)), {"groups": "patient"}
    yield npz(folder, a=X, b=Y, c=PATIENTS), {"variables": {"X": "a", "y": "b", "groups": "c"}}
    spelled = [f"{n}" + ".0" * (row > 20) for row, n in enumerate(PATIENTS)]
    FRAME.assign(y=Y, patient=spelled).to_csv(table := folder / "t.csv", index=False)
    yield table, {"label": "y", "groups": "patient"}
    np.savetxt(table, np.c_[Y, PATIENTS, X])
    yield table, {"label": 1, "groups": 2}
    names = [f"{Y[row]}/p{PATIENTS[row]}_{row}.npy" for row in range(48)]
    for name, x in zip(names, X, strict=True):
        (folder / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / "own" / name, x)
    yield folder / "own", {"groups": r"(\d+)_"}
    pd.DataFrame({"file": names, "label": Y, "who": PATIENTS}).to_csv(table, index=False)
    yield folder / "own", {"labels": str(table), "groups": "who"}
    np.save(folder / "X.npy", X)
    pd.DataFrame({"label": Y, "who": PATIENTS}).to_csv(table)
    yield folder / "X.npy", {"labels": str(table), "groups": "who"}


def test_groups_from_any_kind_of_source_stay_on_one_side(tmp_path):
    for path, options in sources(tmp_path):
        data = load_path(path, 0.25, 0, **options)
        patients = np.r_[data.X_train, data.X_test][:, 0]
        assert not set(data.X_train[:, 0]) & set(data.X_test[:, 0])
        assert np.array_equal(data.groups[:, None] == data.groups, patients[:, None] == patients)
        assert "and 12 groups" in census(data) and data.schema.input_shape == (10,)


def test_a_copy_joins_two_groups(tmp_path):
    data = load_path(
        npz(tmp_path, X=np.r_[X, X[:1]], y=np.r_[Y, 0], groups=np.r_[PATIENTS, 2]), 0.25, 0
    )
    patients = np.r_[data.X_train, data.X_test][:, 0]
    assert len(set(data.groups)) == 11 and len(set(data.groups[np.isin(patients, [0, 2])])) == 1


def test_a_users_split_must_keep_its_groups_apart(tmp_path):
    def load(is_test, **groups):
        sides = {"train": ~is_test, "test": is_test}
        arrays = {"X": X, "y": Y, "groups": PATIENTS}
        named = {
            f"{key}_{side}": a[rows] for key, a in arrays.items() for side, rows in sides.items()
        }
        return load_path(npz(tmp_path, **named | groups), 0.25, 0)

    data = load(PATIENTS > 7)
    assert data.is_given_split and len(set(data.groups_train)) == 8
    with pytest.raises(ValueError, match=r"group '8' has training samples, and .* X_test\[0\]"):
        load(np.arange(48) >= 40)
    with pytest.raises(ValueError, match="groups_test has 3 labels"):
        load(PATIENTS > 7, groups_test=[1, 2, 3])


@pytest.mark.parametrize(
    ("pattern", "cause"), [("q(.)", "does not match 0/p0_0.npy"), ("(", "not a regular")]
)
def test_a_bad_pattern(tmp_path, pattern, cause):
    list(sources(tmp_path))
    with pytest.raises(ValueError, match=cause):
        load_path(tmp_path / "own", 0.25, 0, groups=pattern)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_new_split_is_standardised_on_its_own_training_rows(tmp_path, standardize):
    path = npz(tmp_path, X=X, y=Y, groups=PATIENTS)
    load_path(path, 0.25, 0, standardize=standardize).save(tmp_path / "prepared")
    data = Dataset.load(tmp_path / "prepared")
    again = data.resplit(np.arange(47, 20, -1), np.arange(9))
    rows = [int(name[2:-1]) for name in again.inputs]
    train = X[rows[:27]]
    expected = (X[rows] - train.mean(axis=0)) / train.std(axis=0) if standardize else X[rows]
    np.testing.assert_allclose(np.r_[again.X_train, again.X_test], expected, atol=1e-5)
    assert np.r_[again.y_train, again.y_test].tolist() == Y[rows].tolist()
    assert again.groups.tolist() == data.groups[np.r_[47:20:-1, :9]].tolist()


def test_built_in_sets_say_whether_their_split_is_published():
    assert from_split("", (X, Y), (X, Y)).is_given_split
    assert not load_sklearn_digits(None, 0.25, 0).is_given_split


def test_the_sets_in_a_folder_of_the_archive(tmp_path):
    for name in ("A/A_TRAIN.tsv", "A/A_TEST.tsv", "B/B_TRAIN.ts", "C/x_train.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert sets_in(tmp_path) == [tmp_path / "A", tmp_path / "B"]  # half a set is not passed over
    assert sets_in(tmp_path / "A") == sets_in(tmp_path / "absent") == []


@pytest.mark.parametrize(("key", "word"), [("y", "nan"), ("groups", "")])
def test_a_label_or_group_that_is_missing_as_text_is_refused(tmp_path, key, word):
    arrays = {"X": X, "y": Y, "groups": PATIENTS}
    arrays[key] = np.where(PATIENTS == 3, word, arrays[key].astype(str))
    with pytest.raises(ValueError, match=rf"{key}\[3\] is missing"):
        load_path(npz(tmp_path, **arrays), 0.25, 0)
