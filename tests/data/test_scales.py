"""A sample's values depend neither on its file's format nor on its neighbours."""

import numpy as np
import pytest
from PIL import Image
from reading import read

from sdlrepro import SDLClassifier
from sdlrepro.data.own import load_path
from sdlrepro.estimators.workflow_model import WorkflowModel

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


def assert_reads_alike(tmp_path, train, new):
    """`new` holds the same pictures as `train`."""
    data = load_path(write(tmp_path / "train", *train), 0.25, 0)
    found = read(write(tmp_path / "new", *new), data.schema)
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
def test_an_odd_row_does_not_change_its_neighbours(tmp_path, value):
    schema = load_path(write(tmp_path, MASKS, "u1.npz"), 0.25, 0).schema
    odd = np.r_[MASKS[:11], value * MASKS[11:]]
    found = read(write(tmp_path / "new", odd, "u1.npz"), schema)
    np.testing.assert_array_equal(found[:11], MASKS[:11].reshape(11, -1))


def trained(folder, X, standardize):
    """A workflow's model that depends on the scale: it standardises, or it does not normalise."""
    np.savez(folder / "a.npz", X=X.reshape(12, -1), y=Y)
    data = load_path(folder / "a.npz", 0.1, 0, standardize=standardize)
    how = "normalize" if standardize else None
    voter = SDLClassifier(2, method="rec", preprocess=how, rec_iter=1, random_state=0)
    return WorkflowModel([voter.fit(data.X_train, data.y_train)], data.schema)


@pytest.mark.parametrize(
    ("train", "new", "ranges"),
    [
        (COUNTS, COUNTS / 192, r"to 0\.9\d+, but the training samples from 0 to 192"),
        (COUNTS / 192, COUNTS * 1.0, r"to 1\d\d, but the training samples from 0 to 1\."),
        (COUNTS / 8, COUNTS / 8 + 273, "from 273.*, but the training samples from 0 to 24"),
    ],
)
@pytest.mark.parametrize("standardize", [False, True])
def test_another_scale_is_refused_alone_and_in_any_batch(tmp_path, train, new, ranges, standardize):
    model, (train, new) = (
        trained(tmp_path, train, standardize),
        (X.reshape(12, -1) for X in (train, new)),
    )
    for X, row in [(new, 0), (new[:1], 0), (np.r_[train, new[:1]], 12)]:
        with pytest.raises(ValueError, match=rf"X\[{row}\] runs .*{ranges}"):
            model.predict(X)


def test_a_blank_sample_and_a_quiet_class_are_on_the_scale(tmp_path):
    X = SERIES * np.where(Y, 1, 1e-3)[:, None]
    assert len(trained(tmp_path, X, False).predict(np.r_[X, 0 * X])) == 24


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
    rows = read(tmp_path / "a.npz", data.schema)
    for found in (data.X_test, rows):
        np.testing.assert_array_equal(found, X[8:].reshape(4, -1).astype(dtype), strict=True)


def test_resizing_keeps_a_picture_on_an_offset(tmp_path):
    plain, raised = (
        load_path(write(tmp_path / str(offset), COUNTS / 100 + offset, "f8.npz"), 0.25, 0, resize=4)
        for offset in (0, 1e8)
    )
    np.testing.assert_allclose(raised.X_train - 1e8, plain.X_train, atol=1e-5)


@pytest.mark.parametrize("fill", [-1e20, -9999, 123])
@pytest.mark.parametrize("where", [(0, 3), (0, slice(None)), (slice(3), 3)])
def test_fill_values_leave_the_units_alone(tmp_path, fill, where):
    X, y = RNG.normal(size=(400, 20)), np.arange(400) % 2
    spoilt = X[:300].copy()
    spoilt[where] = fill
    np.savez(tmp_path / "a.npz", X_train=spoilt, y_train=y[:300], X_test=X[300:], y_test=y[300:])
    data = load_path(tmp_path / "a.npz", 0.25, 0, standardize=True)
    np.testing.assert_allclose(data.X_test, X[300:], atol=0.6)
    assert 30 < np.abs(data.X_train).max() < 80


@pytest.mark.parametrize("standardize", [False, True])
def test_one_channel_on_another_scale_is_refused(tmp_path, standardize):
    X = np.dstack([300 + 20 * SERIES, SERIES[::-1] / 10, np.zeros_like(SERIES)])
    X[0, :, 1] = np.nan
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    data = load_path(tmp_path / "a.npz", 0.25, 0, standardize=standardize)
    voter = SDLClassifier(2, method="rec", preprocess=None).fit(data.X_train, data.y_train)
    model = WorkflowModel([voter], data.schema)
    assert len(model.predict(X + np.array([0, 0, 1]))) == 12  # the switch was off in training
    with pytest.raises(ValueError, match=r"X\[1\], in channel 1, runs from 27"):
        model.predict(X + np.array([0, 273, 0]))
