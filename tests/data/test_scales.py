"""A sample's values depend neither on its file's format nor on its neighbours."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sdlrepro.data.inputs import read_inputs
from sdlrepro.data.own import load_path

RNG = np.random.default_rng(0)
Y = np.arange(12) % 2
COUNTS = RNG.integers(193, size=(12, 6, 5))
MASKS = COUNTS // 100
SERIES = RNG.normal(size=(12, 40))


def write(path, X, form):
    """`form` is a dtype and a suffix, such as u2.png."""
    dtype, suffix = form.split(".")
    X, path = X.astype(dtype), path / form.replace(".", "-")
    path.mkdir(parents=True)
    if suffix == "npz":
        np.savez(path / "a.npz", X=X, y=Y[: len(X)])
        return path / "a.npz"
    for row, image in enumerate(X):
        (path / str(Y[row])).mkdir(exist_ok=True)
        Image.fromarray(image).save(path / f"{Y[row]}/{row}.{suffix}")
    return path


def read(path, reading):
    return np.concatenate([batch.rows for batch in read_inputs([path], reading)])


def assert_reads_alike(tmp_path, train, new):
    """`new` holds the same pictures as `train`."""
    data = load_path(write(tmp_path / "train", *train), 0.25, 0)
    found = read(write(tmp_path / "new", *new), data.reading)
    expected = np.r_[data.X_train, data.X_test]
    distances = np.abs(found[:, None] - expected).max(axis=2).min(axis=0)
    assert distances.max() <= 1e-6 * expected.max()


@pytest.mark.parametrize("new", ["u1.npz", "u2.npz", "i8.npz", "u1.png", "u2.png", "u2.tif"])
@pytest.mark.parametrize("train", ["u1.npz", "u2.npz", "i2.npz", "f4.npz", "u1.png", "u2.png"])
@pytest.mark.parametrize("X", [COUNTS, MASKS], ids=["frames", "masks"])
def test_the_same_numbers_are_the_same_sample_in_any_format(tmp_path, X, train, new):
    assert_reads_alike(tmp_path, (X, train), (X, new))


@pytest.mark.parametrize(("train", "new"), [("u2.npz", "u2.png"), ("u2.png", "u2.npz")])
def test_twelve_bits_keep_their_numbers(tmp_path, train, new):
    assert_reads_alike(tmp_path, (21 * COUNTS, train), (21 * COUNTS, new))


LOOKS = {"u1.npz": 1, "u1.png": 1, "u2.npz": 257, "u2.png": 257, "f4.tif": 1 / 255}


@pytest.mark.parametrize("new", LOOKS)
@pytest.mark.parametrize("train", [*LOOKS, "f4.npz"])
def test_the_same_picture_is_the_same_sample_at_any_depth(tmp_path, train, new):
    factor = LOOKS.get(train, 1 / 255)
    assert_reads_alike(tmp_path, (COUNTS * factor, train), (COUNTS * LOOKS[new], new))


MASK_FORMS = [(MASKS, "u1.npz"), (MASKS, "?.npz"), (MASKS, "?.png"), (255 * MASKS, "u1.png")]


@pytest.mark.parametrize("train", MASK_FORMS)
@pytest.mark.parametrize("new", MASK_FORMS)
def test_a_mask_is_the_same_whether_it_reaches_1_or_255(tmp_path, train, new):
    assert_reads_alike(tmp_path, train, new)


@pytest.mark.parametrize("value", [2, 255])
@pytest.mark.parametrize("is_old", [False, True])
def test_an_odd_row_does_not_change_its_neighbours(tmp_path, value, is_old):
    reading = load_path(write(tmp_path, MASKS, "u1.npz"), 0.25, 0).reading
    reading = replace(reading, scale=None) if is_old else reading
    odd = np.r_[MASKS[:11], value * MASKS[11:]]
    found = read(write(tmp_path / "new", odd, "u1.npz"), reading)
    np.testing.assert_array_equal(found[:11], MASKS[:11].reshape(11, -1))


@pytest.mark.parametrize(
    ("train", "new", "ranges"),
    [
        (COUNTS, COUNTS / 192, "from 0 to 1, but the training samples from 0 to 192"),
        (COUNTS / 192, COUNTS * 1.0, "from 0 to 192, but the training samples from 0 to 1"),
        (COUNTS, COUNTS * 16.0, "from 0 to 3072, but"),
        (COUNTS / 8, COUNTS / 8 + 273, "from 273 to 297, but the training samples from 0 to 24"),
        (COUNTS + 1e8, COUNTS * 1.0, r"samples from 100000000 to 100000192"),
    ],
)
@pytest.mark.parametrize("flat", [False, True])
def test_another_scale_is_refused_with_both_ranges(tmp_path, train, new, ranges, flat):
    train, new = (X.reshape(12, -1) if flat else X for X in (train, new))
    np.savez(tmp_path / "a.npz", X_train=train, y_train=Y, X_test=new, y_test=Y)
    with pytest.raises(ValueError, match=f"test samples of .*{ranges}"):
        load_path(tmp_path / "a.npz", 0.25, 0, standardize=flat)
    np.savez(tmp_path / "b.npz", X=train, y=Y)
    reading = load_path(tmp_path / "b.npz", 0.1, 0, standardize=flat).reading
    with pytest.raises(ValueError, match=rf"a\.npz: the values run .*{ranges[:22]}"):
        read(tmp_path / "a.npz", reading)


def test_a_dark_or_blank_sample_and_a_quiet_class_are_on_the_scale(tmp_path, caplog):
    reading = load_path(write(tmp_path, COUNTS, "u1.png"), 0.25, 0).reading
    found = read(write(tmp_path / "new", np.r_[COUNTS[:3], MASKS[:1]], "u1.png"), reading)
    assert found[3].max() == pytest.approx(1 / 255) and "Do not trust" in caplog.text
    assert not read(write(tmp_path / "blank", 0 * COUNTS, "u1.png"), reading).any()
    X = SERIES * np.where(Y, 1, 1e-3)[:, None]
    reading = load_path(write(tmp_path, X, "f8.npz"), 0.25, 0).reading
    for label in (0, 1):
        assert len(read(write(tmp_path / str(label), X[label == Y], "f8.npz"), reading)) == 6


def test_a_test_set_in_another_format_is_read_as_predict_reads_it(tmp_path):
    new = COUNTS[::-1, ::-1].astype(np.uint8)
    np.savez(tmp_path / "a.npz", X_train=COUNTS / 255, y_train=Y, X_test=new, y_test=Y)
    np.testing.assert_allclose(
        load_path(tmp_path / "a.npz", 0.25, 0).X_test.ravel() * 255, new.ravel(), 1e-6
    )


@pytest.mark.parametrize(
    ("X", "dtype"),
    [
        (SERIES + 1e8, np.float64),
        (SERIES + 1e8 * np.arange(12)[:, None], np.float64),
        ((100 * SERIES).astype(int) + 10**12, np.float64),
        (SERIES * 1e-50, np.float64),
        (SERIES + 1e9 * (np.arange(40) == 0), np.float64),
        (np.dstack([SERIES, SERIES + 1e8]), np.float64),
        (SERIES, np.float32),
    ],
)
def test_float32_is_used_only_where_it_keeps_the_signal(tmp_path, X, dtype):
    np.savez(tmp_path / "a.npz", X_train=X[:8], y_train=Y[:8], X_test=X[8:], y_test=Y[8:])
    data = load_path(tmp_path / "a.npz", 0.25, 0)
    rows = data.reading.standardised(read(tmp_path / "a.npz", data.reading))
    for found in (data.X_test, rows):
        np.testing.assert_array_equal(found, X[8:].reshape(4, -1).astype(dtype), strict=True)


def test_resizing_keeps_a_picture_on_an_offset(tmp_path):
    plain, raised = (
        load_path(write(tmp_path / str(offset), COUNTS / 100 + offset, "f8.npz"), 0.25, 0, resize=4)
        for offset in (0, 1e8)
    )
    np.testing.assert_allclose(raised.X_train - 1e8, plain.X_train, atol=1e-5)


@pytest.mark.parametrize("fill", [9.97e36, -1e20, -9999])
@pytest.mark.parametrize("where", [(0, 3), (0, slice(None)), (slice(3), 3)])
def test_fill_values_leave_the_units_and_the_range_alone(tmp_path, fill, where):
    X, y = RNG.normal(size=(400, 20)), np.arange(400) % 2
    spoilt = X[:300].copy()
    spoilt[where] = fill
    np.savez(tmp_path / "a.npz", X_train=spoilt, y_train=y[:300], X_test=X[300:], y_test=y[300:])
    data = load_path(tmp_path / "a.npz", 0.25, 0, standardize=True)
    np.testing.assert_allclose(data.X_test, X[300:], atol=0.6)
    assert np.abs(data.X_train).max() == 30
    assert -6 < data.reading.scale.low < data.reading.scale.high < 6


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_one_channel_in_another_unit_is_refused(tmp_path, factor):
    X = np.dstack([1e4 * SERIES, SERIES[::-1], 0 * SERIES, np.nan * SERIES])
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    reading = load_path(tmp_path / "a.npz", 0.25, 0, kind="series").reading
    np.save(tmp_path / "new.npy", moved := X + np.array([0, 0, 1, 0]))
    np.testing.assert_allclose(read(tmp_path / "new.npy", reading), moved.reshape(12, -1), 1e-6)
    np.save(tmp_path / "new.npy", other := X * [1, factor, 1, 1])
    with pytest.raises(ValueError, match=r"new\.npy, channel 1: the values run from"):
        read(tmp_path / "new.npy", reading)
    np.savez(tmp_path / "a.npz", X_train=X, y_train=Y, X_test=other, y_test=Y)
    with pytest.raises(ValueError, match=r"test samples of .*, channel 1"):
        load_path(tmp_path / "a.npz", 0.25, 0, kind="series")
