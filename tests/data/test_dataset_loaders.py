import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sdlrepro.benchmark.sources.readers import load_sklearn_digits
from sdlrepro.data import collection, labelled
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.folders import image_files
from sdlrepro.data.own import load_path

X = np.arange(30.0).repeat(6).reshape(30, 6)
Y = np.repeat([10, 2], [20, 10])
SPLIT = {"X_train": X, "y_train": Y, "X_test": X[:3] + 0.5, "y_test": Y[:3]}


@pytest.fixture
def load(tmp_path):
    def load(test_fraction=0.2, seed=0, task=None, **arrays):
        np.savez(tmp_path / "mine.npz", **arrays)
        return load_path(tmp_path / "mine.npz", test_fraction, seed, task=task)

    return load


def draw(root, levels, size=(3, 2)):
    for name, level in levels.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, level).save(root / name, format="PNG")


def test_split_is_a_seeded_stratified_partition(load):
    data = load(X=X, y=Y)
    assert data.class_names == ("2", "10")
    assert np.bincount(data.y_test).tolist() == [2, 4]
    rows = np.r_[data.X_train[:, 0], data.X_test[:, 0]].astype(int)
    assert sorted(rows) == list(range(30))
    assert np.array_equal(np.r_[data.y_train, data.y_test], Y[rows] == 10)
    assert np.array_equal(load(X=X, y=Y).X_test, data.X_test)
    assert not np.array_equal(load(X=X, y=Y, seed=1).X_test, data.X_test)


def test_split_leaves_each_class_two_training_samples(load):
    assert np.bincount(load(X=X, y=Y, test_fraction=0.99).y_train).tolist() == [2, 2]


def test_keras_style_file_keeps_its_split(load):
    images = X.reshape(30, 2, 3, 1).astype(np.uint8)
    data = load(x_train=images, y_train=Y[:, None], x_test=images[:3] + 30, y_test=Y[:3, None])
    assert data.image_shape == (2, 3)
    np.testing.assert_array_equal(data.X_train, X.astype(np.float32), strict=True)
    np.testing.assert_array_equal(data.y_test, np.ones(3, np.int64), strict=True)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["é", "a_%"], ("a_%", "é")),
        ([b"b", b"a"], ("a", "b")),
        ([1.0, -0.5], ("-0.5", "1")),
        ([True, False], ("False", "True")),
    ],
)
def test_any_labels(load, labels, names):
    assert load(X=X, y=np.repeat(labels, 15), task="classification").class_names == names


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"data": X}, "expected the arrays X and y.*found data"),
        ({"X": X, "y": Y, "X_test": X}, "found X, y, X_test"),
        ({"X": X, "x": X, "y": Y}, "differ only in case"),
        ({"X": np.where(X == 7, np.nan, X), "y": Y}, r"X\[7\] holds NaN"),
        ({"X": X * 1e300, "y": Y}, r"X\[1\] holds NaN, or another missing"),
        ({"X": X.astype(str), "y": Y}, "real numbers"),
        ({"X": X.reshape(30, 1, 1, 2, 3), "y": Y}, "shape"),
        ({"X": X[:0], "y": Y[:0]}, "has no values"),
        ({"X": X, "y": Y[1:]}, "30 samples, but y has 29"),
        ({"X": X, "y": np.eye(30)}, "one label per sample"),
        ({"X": X, "y": Y * np.nan}, r"y\[0\] is NaN"),
        ({"X": X, "y": Y * 0}, "only one class"),
        ({"X": X[:21], "y": Y[:21]}, "class '2' has only 1 sample"),
        ({"X": X[18:22], "y": Y[18:22]}, "none to test on"),
        ({"X": X, "y": Y, "test_fraction": 1}, "test_fraction must"),
        (SPLIT | {"y_test": [2, 5, 10]}, "test class '5' has no training samples"),
        (SPLIT | {"y_test": ["2"] * 3}, "both be numbers"),
        (SPLIT | {"X_test": X[:3, :5]}, r"shape \(5,\), but the model takes rows of 6"),
    ],
)
def test_bad_npz(load, arrays, cause):
    with pytest.raises(ValueError, match=rf"mine\.npz.*{cause}"):
        load(**arrays)


@pytest.mark.parametrize("shape", [None, (2, 3)])
def test_save_and_load(tmp_path, load, shape):
    data = load(X=X.reshape(30, *shape or (6,)), y=Y)
    data.save(tmp_path / "prepared")
    again = Dataset.load(tmp_path / "prepared")
    assert (again.class_names, again.image_shape) == (("2", "10"), shape)
    for key in SPLIT:
        np.testing.assert_array_equal(getattr(again, key), getattr(data, key), strict=True)
    with pytest.raises(ValueError, match="not a prepared data set"):
        Dataset.load(tmp_path / "mine.npz")


def test_sklearn_digits():
    data = load_sklearn_digits(None, 0.25, seed=0)
    assert len(data.y_train) + len(data.y_test) == 1797
    assert (data.image_shape, data.class_names) == ((8, 8), tuple("0123456789"))
    assert (data.X_train.min(), data.X_train.max()) == (0, 1)


def test_folder_is_read_in_name_order_without_litter(tmp_path):
    wanted = [
        f"{label}/{name}" for label in ("car", "train") for name in ("1.PNG", "2.png", "3.png")
    ]
    litter = ["car/._1.png", "car/Thumbs.db", "desktop.ini", ".git/1.png", "__MACOSX/test/1.png"]
    draw(tmp_path, {name: 51 * n for n, name in reversed(list(enumerate(wanted)))})
    draw(tmp_path, dict.fromkeys(litter, 0), size=(9, 9))
    assert image_files(tmp_path) == [tmp_path / name for name in wanted]
    data = load_path(tmp_path, 0.3, seed=0)
    assert (data.class_names, data.image_shape) == (("car", "train"), (2, 3))
    assert data.y_test.tolist() == [0, 1]
    assert data.X_test[:, 0] == pytest.approx([wanted.index(n) / 5 for n in data.test.ids])


def test_folder_with_its_own_split(tmp_path):
    names = ["Train/a/1.png", "Train/a/2.png", "Train/b/1.png", "Train/b/2.png", "test/b/1.png"]
    draw(tmp_path, {name: level for level, name in enumerate(names)})
    data = load_path(tmp_path, 0.5, seed=0)
    assert (data.y_train.tolist(), data.y_test.tolist()) == ([0, 0, 1, 1], [1])
    np.testing.assert_allclose(255 * np.r_[data.X_train, data.X_test][:, 0], range(5), atol=1e-5)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "mine: there is no such"),
        (["1.png"], "mine: no classes found"),
        (["a/1.png", "b/notes.txt"], "b: no samples"),
        (["train/a/1.png", "car/1.png"], "a: a folder inside a class"),
        (["train/cat.1.png", "test/1.png"], "test and train look like a split"),
        (["Training/1.png", "val/1.png"], "Training and val look like a split"),
        (["cat/1.png", "dog/1.png", "test/1.png"], "test: this may be a class, or samples"),
        (["cat/1.png", "dog/1.png", "Test_images/1.png"], "images: this may be a class"),
        (["cat/1.png", "dog/1.png", "unlabeled/1.png"], "unlabeled: this may be a class"),
        (["train/a/1.png", "test1/a/1.png", "test2/a/1.png"], "test1 and test2 have the same"),
    ],
)
def test_bad_folder_layout(tmp_path, names, cause):
    draw(tmp_path / "mine", dict.fromkeys(names, 0))
    with pytest.raises(ValueError, match=cause):
        load_path(tmp_path / "mine", 0.5, seed=0)


def test_mixed_or_excessive_sizes(tmp_path, monkeypatch):
    draw(tmp_path, {"a/1.png": 0})
    draw(tmp_path, {"b/odd.png": 0}, size=(4, 2))
    with pytest.raises(
        ValueError, match=r"odd\.png has shape \(2, 4\), but .* 2×3 pixels.*`resize`"
    ):
        load_path(tmp_path, 0.5, seed=0)
    monkeypatch.setattr(collection, "MAX_BYTES", 40)
    with pytest.raises(ValueError, match="48 bytes as float32; the limit is 40"):
        load_path(tmp_path, 0.5, seed=0)


def test_imports_stay_light():
    script = """
import sys
from sdlrepro.data import folders
assert "numpy" not in sys.modules
from sdlrepro.data import own
assert not {"numba", "requests", "sklearn", "snakemake"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_files_that_are_left_out_are_named_and_classes_are_counted(tmp_path, caplog):
    used = [f"train/{label}/{n}.png" for label in "ab" for n in (1, 2)] + ["test/a/1.png"]
    unused = ["train/a/x.HEIC", "train/b/.hidden.png", "val/a/1.png", "test/c/y.HEIC"]
    names = [*used, *unused, "train/.DS_Store", "train/a/._1.png"]
    draw(tmp_path, {name: 9 + n for n, name in enumerate(names)})
    data = load_path(tmp_path, 0.5, seed=0)
    assert "left out 2 .HEIC files and 2 .png files" in caplog.text
    assert all(name in caplog.text for name in unused)
    assert "(a: 3, b: 2)" in labelled.census(data) and data.test.ids.tolist() == used[-1:]
    draw(tmp_path, {"train/c/x.HEIC": 0})
    with pytest.raises(ValueError, match=r"c: no samples\. It holds 1 \.HEIC file"):
        load_path(tmp_path, 0.5, seed=0)


@pytest.mark.parametrize("colour", [False, True])
def test_resize_and_colour_mean_the_same_in_a_folder_and_in_an_npz(tmp_path, colour):
    tints, y = (
        np.random.default_rng(0).integers(256, size=(8, 3), dtype=np.uint8),
        np.arange(8) // 4,
    )
    for n, (tint, label) in enumerate(zip(tints, y, strict=True)):
        (tmp_path / f"f/{label}").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (3 + n, 9), tuple(tint.tolist())).save(tmp_path / f"f/{label}/{n}.png")
    np.savez(tmp_path / "a.npz", X=np.broadcast_to(tints[:, None, None], (8, 5, 5, 3)), y=y)
    folder, arrays = (
        load_path(tmp_path / name, 0.25, 0, resize=[4, 6], colour=colour) for name in ("f", "a.npz")
    )
    assert folder.image_shape == arrays.image_shape == (4, 6, 3)[: 2 + colour]
    np.testing.assert_allclose(255 * folder.X_train, arrays.X_train, atol=0.51)
    assert (folder.schema.scale.white, arrays.schema.scale.white) == (1, 255)


def test_an_unknown_kind_of_file_lists_the_kinds_and_a_misplaced_key_is_named(tmp_path):
    (tmp_path / "a.xlsx").write_text("")
    with pytest.raises(ValueError, match=r"unknown kind.*image files, \.wav .*\.csv .* \.npz"):
        load_path(tmp_path / "a.xlsx", 0.25, 0)
    draw(tmp_path, {"a/1.png": 0})
    with pytest.raises(ValueError, match="`label` does not apply"):
        load_path(tmp_path, 0.25, 0, label="y")


@pytest.mark.parametrize("seed", range(5))
def test_copies_stay_on_one_side_of_our_split(load, seed):
    data = load(X=np.r_[X, X[:12]], y=np.r_[Y, Y[:12]], seed=seed)
    assert not set(data.X_train[:, 0]) & set(data.X_test[:, 0])
    assert len(data.y_train) + len(data.y_test) == 42 and not data.n_copies
    groups, values = data.groups_train, data.X_train[:, 0]
    assert np.array_equal(groups[:, None] == groups, values[:, None] == values)
    assert load(X=X, y=Y).groups is None


def test_copies_in_a_users_split_are_counted_and_not_scored(load, tmp_path):
    data = load(**SPLIT | {"X_test": X[:3] + np.c_[[0, 0.5, 0]]})
    assert (data.n_copies, data.test.ids.tolist()) == (2, ["X_test[1]"])
    assert "Left out 2 test samples that are copies" in labelled.census(data)
    data.save(tmp_path / "prepared")
    assert Dataset.load(tmp_path / "prepared").n_copies == 2
    with pytest.raises(ValueError, match="every test sample is a copy"):
        load(**SPLIT | {"X_test": X[:3]})
    assert len(labelled.from_split("built in", (X, Y), (X, Y)).y_test) == 30


@pytest.mark.parametrize("key", ["Group", "mask", "sample_weight"])
def test_an_array_that_would_change_the_result_is_not_ignored(load, key):
    with pytest.raises(ValueError, match=f"`{key}` cannot be used"):
        load(X=X, y=Y, **{key: Y})


@pytest.mark.parametrize(
    ("train", "others", "test"),
    [
        ("train", ["val/a"], "val"),
        ("train", ["valid/a", "valid/b"], "valid"),
        ("Training", ["Testing/a"], "Testing"),
        ("seg_train", ["seg_test/b", "seg_pred"], "seg_test"),
        ("train", ["test/a", "test_old/a"], "test"),
        ("train", ["test", "validation/a"], "validation"),
        ("train", ["test"], "train"),
        ("train", ["test/unknown"], "train"),
        ("train", [], "train"),
    ],
)
def test_the_usual_names_of_a_split(tmp_path, train, others, test):
    names = [f"{train}/{label}/{n}.png" for label in "ab" for n in range(4)]
    names += [f"{folder}/0.png" for folder in others]
    draw(tmp_path, {name: 9 + n for n, name in enumerate(names)})
    data = load_path(tmp_path, 0.25, 0)
    assert data.class_names == ("a", "b")
    assert {name.split("/")[0] for name in data.test.ids} == {test}


def test_notes_beside_images_do_not_make_them_recordings(tmp_path):
    draw(tmp_path, {f"{n % 2}/{n}.png": 9 + n for n in range(8)})
    for n in range(20):
        (tmp_path / f"{n % 2}/{n}.csv").write_text("1\n2\n")
    assert "read as images of 2×3 pixels" in labelled.census(load_path(tmp_path, 0.25, 0))


def test_a_users_split_may_have_one_training_sample_of_a_class(load):
    assert np.bincount(load(**SPLIT | {"X_train": X[:21], "y_train": Y[:21]}).y_train)[0] == 1
