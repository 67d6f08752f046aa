import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdlrepro.replication.records import Cutting
from sdlrepro.replication.textures.patches import random_patches, texture_patches, whiten

OPTIONS = {
    "patch_size": 4,
    "n_train": 400,
    "n_validation": 100,
    "n_test": 300,
    "validation_fraction": 0.2,
    "train_seed": 0,
    "test_seed": 0,
}


def coordinates(shape, label):
    """An image whose pixels spell out their own label, row and column."""
    row, column = np.indices(shape)
    return label * 10**6 + row * 1000 + column


def decode(pixels):
    return np.unravel_index(pixels.astype(int), (2, 1000, 1000))


def draw(shapes=((60, 50), (45, 71)), **options):
    textures = [coordinates(shape, label) for label, shape in enumerate(shapes)]
    return texture_patches(textures, ["one.png", "two.png"], Cutting(**OPTIONS | options))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    shapes=st.tuples(*[st.tuples(st.integers(16, 90), st.integers(12, 30))] * 2),
    size=st.integers(1, 5),
    fraction=st.floats(0.01, 0.5),
)
def test_sets_are_disjoint_balanced_and_really_patches(shapes, size, fraction):
    options = {"n_train": 15, "n_validation": 10**6, "n_test": 10**6}
    data = draw(shapes, patch_size=size, validation_fraction=fraction, **options)
    train, val, test = (set(X.flat) for X in (data.X_train, data.X_val, data.X_test))
    assert not (train & val or train & test or val & test)
    assert len(data.X_train) == 15
    half = np.array([width // 2 for _, width in shapes])
    for part in ("train", "val", "test"):
        X, y = getattr(data, f"X_{part}"), getattr(data, f"y_{part}")
        label, _, column = decode(X)
        assert len(set(X[:, 0])) == len(y) >= 2
        assert np.array_equal(y, np.arange(len(y)) % 2)
        assert np.array_equal(label[:, 0], y)
        assert (X - X[:, :1] == coordinates((size, size), 0).ravel()).all()
        assert ((column >= half[label]) == (part == "test")).all()
    room = min((height - size + 1) * (width - width // 2 - size + 1) for height, width in shapes)
    assert len(data.y_test) == 2 * room


@pytest.mark.parametrize(("height", "n_strips"), [(200, 3), (100, 2), (40, 1)])
def test_validation_strips_and_training_rows_tile_the_left_half(height, n_strips):
    n_rows = height // 5
    n_gaps = 1 if n_strips == 1 else n_strips + 1
    every_position = 2 * (height - n_rows - 3 * n_gaps)
    data = draw([(height, 8)] * 2, n_train=every_position, n_validation=10**6)
    val, train = (np.unique(decode(X)[1]) for X in (data.X_val, data.X_train))
    assert len(val) == n_rows
    assert 1 + np.count_nonzero(np.diff(val) > 1) == n_strips
    assert sorted([*val, *train]) == list(range(height))


def test_each_seed_moves_only_its_own_sets():
    base = draw()
    other = draw(train_seed=1, n_train=50, n_validation=9, validation_fraction=0.3)
    assert np.array_equal(other.X_test, base.X_test)
    assert not np.array_equal(draw(train_seed=1).X_train, base.X_train)
    other = draw(test_seed=1, n_train=50)
    assert np.array_equal(other.X_train, base.X_train[:50])
    assert np.array_equal(other.X_val, base.X_val)
    assert not np.array_equal(other.X_test, base.X_test)


def test_a_prefix_is_spread_over_the_region():
    _, row, column = decode(draw([(400, 400)] * 2, n_train=5000).X_train[:400, 0])
    assert np.histogram2d(row, column, 2, [(0, 400), (0, 200)])[0].min() > 70


@pytest.mark.parametrize(("side", "n_blocks", "extent"), [(640, 100, 64), (64, 36, 11)])
def test_blocks_are_compact_and_belong_to_one_texture(side, n_blocks, extent):
    data = draw([(side, side)] * 2, n_test=3000)
    assert np.unique(data.test_blocks).tolist() == list(range(n_blocks))
    for block in range(n_blocks):
        label, row, column = decode(data.X_test[data.test_blocks == block, 0])
        assert np.ptp(label) == 0
        assert max(np.ptp(row), np.ptp(column)) < extent


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"patch_size": 23}, r"two\.png: 71×45 pixels is too small"),
        ({"n_train": 1900, "shapes": [(90, 90), (30, 30)]}, r"two\.png: too small for 1,900"),
    ],
)
def test_impossible_request(options, cause):
    with pytest.raises(ValueError, match=cause):
        draw(**options)


def test_random_patches_reach_every_position_once():
    images = [coordinates((4, 5), 0), coordinates((6, 3), 1)]
    X = random_patches(images, 3, n=10, seed=0)
    assert sorted(X[:, 0]) == sorted([*images[0][:2, :3].flat, *images[1][:4, 0]])
    assert (X - X[:, :1] == coordinates((3, 3), 0).ravel()).all()
    assert np.array_equal(X, random_patches(images, 3, n=10, seed=0))
    with pytest.raises(ValueError, match="room for 10 patches"):
        random_patches(images, 3, n=11, seed=0)


def test_whitening_levels_a_one_over_f_spectrum_and_damps_the_top():
    cycles = np.array([2, 8, 48])
    wave = (np.cos(2 * np.pi * np.outer(np.arange(101), cycles) / 101) / cycles).sum(axis=1)
    white = whiten(5 + np.tile(wave, (6, 1)))
    low, middle, high = np.abs(np.fft.rfft(white[0]))[cycles]
    assert middle == pytest.approx(low, rel=0.01)
    assert high < 0.2 * low
    assert (white.mean(), white.std()) == pytest.approx((0, 1))
