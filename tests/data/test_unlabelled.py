"""A source's unlabelled samples: how they are read, and who gets them."""

import numpy as np
import pytest
from PIL import Image
from reading import flat

from sdlrepro.benchmark.evaluating import evaluate
from sdlrepro.benchmark.plan import FIT
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.resampling import draw_split
from sdlrepro.benchmark.runs import Classifier, Draw, Fitting, Run, Search
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.own import load_path
from sdlrepro.data.splits import Folds

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 6, 6), np.uint8)
X = np.random.default_rng(0).normal(100, 5, (40, 3)).astype(np.float32)


def save_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{number}.png")


@pytest.mark.parametrize(
    ("sides", "place"),
    [([""], "more"), ([""], "data/unlabelled"), ([""], "data/test"), (["train"], "data/train/x")],
)
def test_images_are_read_like_the_others_and_are_no_class(tmp_path, caplog, sides, place):
    for name, images in [("a", PIXELS[:6]), ("b", PIXELS[6:12])]:
        save_images(tmp_path.joinpath("data", *sides, name), images)
    save_images(tmp_path / place, PIXELS[10:16])
    data = load_path(tmp_path / "data", 0.5, 0, resize=3, unlabelled=str(tmp_path / place))
    assert data.class_names == ("a", "b") and len(data.inputs) == 12
    assert [record.getMessage().partition(": ")[2] for record in caplog.records] == [
        "left out 2 copies of labelled samples."
    ]
    for name, images in [("a", PIXELS[12:14]), ("b", PIXELS[14:16])]:
        save_images(tmp_path / "same/train" / name, images)
    save_images(tmp_path / "same/test/a", PIXELS[:1])
    assert np.array_equal(
        flat(data.unlabelled), load_path(tmp_path / "same", 0.5, 0, resize=3).X_train
    )


def test_a_table_beside_its_split_is_matched_by_the_names_of_its_columns(tmp_path):
    (tmp_path / "train.csv").write_text("p,q,label\n1,2,a\n3,4,b\n")
    (tmp_path / "test.csv").write_text("p,q,label\n2,2,a\n3,3,b\n")
    (file := tmp_path / "rest.csv").write_text("q,p\n3,3\n4,1\n")
    load_path(tmp_path, 0.5, 0, label="label", unlabelled=str(file)).save(tmp_path / "data.npz")
    assert Dataset.load(tmp_path / "data.npz").unlabelled.samples.tolist() == [[1, 4]]


def test_series_get_the_length_of_the_labelled_ones(tmp_path, caplog):
    (tmp_path / "a_TRAIN.tsv").write_text("0\t1\t3\t2\n1\t3\t2\t1\n")
    (tmp_path / "a_TEST.tsv").write_text("0\t1\t3\tNaN\n1\t3\t1\t1\n")
    np.save(
        file := tmp_path / "rest.npy",
        [[2, 2, 1, 3], [1, 3, -np.nan, np.nan], [2, 1, *[np.nan] * 2]],
    )
    data = load_path(tmp_path, 0.5, 0, unlabelled=str(file))
    np.testing.assert_array_equal(flat(data.unlabelled), [[2, 2, 1], [2, 1, np.nan]])
    assert "cut 1 series" in caplog.text


@pytest.mark.parametrize(
    ("labels", "unlabelled", "message"),
    [
        ([0, 1], X[:20], "every unlabelled sample is a copy"),
        ([-1, 1], X[20:], "have a class -1"),
        ([0, 1], X[20:, :2], r"rest.npy X\[0\] has shape \(2,\)"),
    ],
)
def test_what_cannot_be_used_is_refused(tmp_path, labels, unlabelled, message):
    np.savez(tmp_path / "data.npz", X=X[:20], y=labels * 10)
    np.save(tmp_path / "rest.npy", unlabelled)
    with pytest.raises(ValueError, match=message):
        load_path(tmp_path / "data.npz", 0.5, 0, unlabelled=str(tmp_path / "rest.npy"))


@pytest.mark.parametrize("draw", [Draw(0, 0), Draw(0, 1), Draw(0, 1, None, 3, keeps_split=True)])
def test_only_semi_supervised_fits_get_them_and_none_is_scored(tmp_path, monkeypatch, draw):
    fits, scored = [], []

    class Spy:
        def fit(self, X, y, groups):
            fits.append((X, y, groups))

        def predict(self, X):
            scored.append(X)
            return np.zeros(len(X))

    monkeypatch.setattr(Classifier, "build", lambda _: Spy())
    np.savez(tmp_path / "data.npz", X=X[:20], y=[0, 1] * 10, groups=np.arange(20) // 2)
    np.save(tmp_path / "rest.npy", X)
    keys = {"unlabelled": str(tmp_path / "rest.npy"), "standardize": True}
    data, grid = (
        load_path(tmp_path / "data.npz", 0.3, 0, **keys),
        {"semi_supervised": [True, False]},
    )
    search = Search(Classifier("spy.Spy", {}), grid, Folds(2, 0, max_used=1))
    result = evaluate(data, Run(Label("", ""), FIT, Fitting(search, 0), draw))
    n_hidden = 14 - result.training.n_samples  # with three labels of a class, the rest have none
    assert n_hidden == (8 if draw.n_per_class else 0)
    assert [np.sum(y < 0) for _, y, _ in fits] == [20 + n_hidden, 0, 20 + n_hidden]
    given, y, groups = fits[-1]
    schema = data.resplit(*draw_split(data, draw)).schema
    centres, spreads = schema.centres, schema.spreads
    np.testing.assert_allclose(given[-20:], (X[20:] - centres) / spreads, atol=1e-6)
    assert not {*map(bytes, given[y < 0])} & {*map(bytes, np.concatenate(scored))}
    assert not np.isin(groups[y < 0], groups[y >= 0]).any()
    assert np.array_equal(result.rows, np.arange(14, 20)) == (draw.keeps_split or not draw.number)
