import os

import numpy as np
import pytest

from sdlrepro._base.importing import import_named
from sdlrepro.benchmark.sources.builtin import SOURCES, checksums_of
from sdlrepro.benchmark.sources.download import fetch
from sdlrepro.benchmark.sources.readers import load_mnist, load_usps
from sdlrepro.data.images import read_grey
from sdlrepro.replication.records import Cutting
from sdlrepro.replication.schema import BRODATZ
from sdlrepro.replication.textures.patches import texture_patches

MIRROR = os.environ.get("SDLREPRO_MIRROR")
pytestmark = pytest.mark.skipif(not MIRROR, reason="SDLREPRO_MIRROR is not set")


def fetch_all(name, folder):
    return [
        fetch(f"{name}/{file}", folder / file, sha256, base_urls=(), mirror=MIRROR)
        for file, sha256 in checksums_of(name).items()
    ]


@pytest.mark.parametrize(
    ("name", "load", "n_train", "side", "test_counts"),
    [
        ("usps", load_usps, 7291, 16, [359, 264, 198, 166, 200, 160, 170, 147, 166, 177]),
        ("mnist", load_mnist, 60000, 28, [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]),
    ],
)
def test_digits(tmp_path, name, load, n_train, side, test_counts):
    fetch_all(name, tmp_path)
    data = load(tmp_path)
    assert (data.X_train.shape, data.X_train.dtype) == ((n_train, side**2), np.float32)
    assert (data.image_shape, data.class_names) == ((side, side), tuple("0123456789"))
    assert np.bincount(data.y_test).tolist() == test_counts
    assert (data.X_train.min(), data.X_train.max(), np.median(data.X_train[:, 0])) == (0, 1, 0)
    # Labels that had slipped against their images would score about 10%.
    means = np.array([data.X_train[data.y_train == digit].mean(axis=0) for digit in range(10)])
    nearest = (data.X_test @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
    assert np.mean(nearest == data.y_test) > 0.8


def test_fashion_mnist_without_a_look_at_its_test_set(tmp_path):
    fetch_all("fashion-mnist", tmp_path)
    data = import_named(SOURCES["fashion-mnist"].reader)(tmp_path)
    X, y = data.X_train, data.y_train
    assert (X.shape, data.X_test.shape, data.image_shape) == ((60000, 784), (10000, 784), (28, 28))
    assert np.bincount(y).tolist() == [6000] * 10
    means = np.array([X[y == label].mean(axis=0) for label in range(10)])
    assert np.mean((X @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1) == y) > 0.6


def test_brodatz_has_room_for_the_largest_training_set(tmp_path):
    images = {
        name: read_grey(fetch(f"brodatz/{name}.gif", tmp_path / name, sha256, (), mirror=MIRROR))
        for name, sha256 in BRODATZ.items()
    }
    assert len(images) == 110
    assert {image.shape for image in images.values()} == {(640, 640)}
    cutting = Cutting(12, 30000, 5000, 0.15, 10000, train_seed=0, test_seed=0)
    data = texture_patches([images["D5"], images["D92"]], ["D5", "D92"], cutting)
    assert [len(X) for X in (data.X_train, data.X_val, data.X_test)] == [30000, 5000, 10000]
    assert data.X_train.std(axis=1).mean() > 0.05
