"""The method on real USPS and Brodatz, on validation data. Needs SDLREPRO_MIRROR."""

import os

import pytest

from sdlrepro import SDLClassifier
from sdlrepro.benchmark.sources.builtin import checksums_of
from sdlrepro.benchmark.sources.download import fetch
from sdlrepro.benchmark.sources.readers import load_usps
from sdlrepro.data.images import read_grey
from sdlrepro.replication.records import Cutting
from sdlrepro.replication.schema import BRODATZ
from sdlrepro.replication.textures.patches import texture_patches

MIRROR = os.environ.get("SDLREPRO_MIRROR")
pytestmark = pytest.mark.skipif(not MIRROR, reason="SDLREPRO_MIRROR is not set")


def fetched(name, checksums, folder):
    for file, checksum in checksums.items():
        fetch(f"{name}/{file}", folder / file, checksum, [], mirror=MIRROR)
    return folder


@pytest.mark.slow
def test_sdl_d_beats_rec_on_usps(tmp_path):
    data = load_usps(fetched("usps", checksums_of("usps"), tmp_path))
    X, y = data.X_train, data.y_train
    options = {"mu": 1, "max_iter": 150, "random_state": 0, "n_jobs": 2}
    models = (SDLClassifier(24, method=method, **options) for method in ("rec", "sdl-d"))
    rec, sdl = (1 - m.fit(X[1::2], y[1::2]).score(X[::2], y[::2]) for m in models)
    assert sdl < 0.035 and sdl < 0.75 * rec


def test_bilinear_is_far_ahead_on_brodatz(tmp_path):
    names = ["D5", "D92"]
    fetched("brodatz", {f"{name}.gif": BRODATZ[name] for name in names}, tmp_path)
    images = [read_grey(tmp_path / f"{name}.gif") for name in names]
    sizes = {"n_train": 6000, "n_validation": 4000, "n_test": 2, "validation_fraction": 0.2}
    patches = texture_patches(images, names, Cutting(12, train_seed=0, test_seed=0, **sizes))
    options = {"method": "rec", "preprocess": "center-normalize", "random_state": 0}
    linear, bilinear = (
        SDLClassifier(64, model=model, **options)
        .fit(patches.X_train, patches.y_train)
        .score(patches.X_val, patches.y_val)
        for model in ("linear", "bilinear")
    )
    assert linear < 0.6 and bilinear > 0.7
