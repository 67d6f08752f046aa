import numpy as np
import pandas as pd
import pytest

from sdlrepro.data.layout import find_layout, series_lengths, stack

NAN = np.nan


@pytest.mark.parametrize(
    ("sides", "kind", "said"),
    [
        ((50,), None, "series of 50 steps"),
        ((5, 1), None, "series of 5 steps"),
        ((512, 3), None, "series of 512 steps in 3 channels"),
        ((16, 128), None, "series of 128 steps in 16 channels"),
        ((16, 127), None, "images of 16×127 pixels"),
        ((17, 500), None, "images of 17×500 pixels"),
        ((512, 3), "image", "images of 512×3 pixels"),
        ((12, 29), "series", "series of 29 steps in 12 channels"),
        ((1, 4, 20), None, "series of 4 steps in 20 channels"),
        ((90, 1, 2), None, "series of 90 steps in 2 channels"),
        ((4, 64, 3), None, "images of 4×64 pixels in 3 channels"),
    ],
)
def test_series_are_told_from_images(sides, kind, said):
    assert str(find_layout(sides, kind)) == said


@pytest.mark.parametrize(("sides", "kind"), [((9,), "image"), ((9, 9, 3), "series"), ((), None)])
def test_a_kind_that_cannot_be_is_refused(sides, kind):
    with pytest.raises(ValueError, match="sample"):
        find_layout(sides, kind)


def test_channels_may_be_on_either_axis():
    X = np.arange(240).reshape(2, 40, 3)
    for given in (X, X.transpose(0, 2, 1)):
        layout = find_layout(given.shape[1:])
        np.testing.assert_array_equal(layout.arrange(given), X[:, None])
        np.testing.assert_array_equal(layout.arrange(given.reshape(2, -1)), X[:, None])


def test_short_series_are_padded_and_masks_become_gaps():
    masked = np.ma.array([1, -9999, 3], mask=[0, 1, 0])
    for given in ([masked, [4, 5]], pd.Series([masked, np.array([4, 5])])):
        np.testing.assert_array_equal(stack(given), [[1, NAN, 3], [4, 5, NAN]])
    np.testing.assert_array_equal(stack(masked[None]), [[1, NAN, 3]])
    np.testing.assert_array_equal(stack([masked, masked]), [[1, NAN, 3]] * 2)


def test_the_axis_that_varies_is_time():
    series = [np.arange(4.0 * length).reshape(length, 4) for length in (2, 7, 4)]
    padded = stack(series)
    assert padded.shape == (3, 1, 7, 4) and series_lengths(padded).tolist() == [2, 7, 4]
    for given in ([x.T for x in series], [x[None] for x in series]):
        np.testing.assert_array_equal(stack(given), padded)


@pytest.mark.parametrize(
    "shapes", [[(28, 28), (28, 30)], [(50, 2), (60, 3)], [(50,), (60, 1)], [(8, 8, 3), (8, 9, 3)]]
)
def test_other_differences_are_refused(shapes):
    with pytest.raises(ValueError, match="different shapes"):
        stack([np.zeros(shape) for shape in shapes])
