import numpy as np
import pytest
from scipy import ndimage

from sdlrepro.replication.variants import with_shifts


def test_shifts_agree_with_scipy_and_pad_with_each_background():
    backgrounds = [0, 1]
    images = np.random.default_rng(0).random((2, 5, 6), np.float32)
    images[:, [0, -1], :] = np.reshape(backgrounds, (2, 1, 1))
    X, y = with_shifts(images.reshape(2, -1), np.array([7, 3]), (5, 6), radius=2)
    offsets = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-2, 0), (2, 0), (0, -2), (0, 2)]
    expected = [
        ndimage.shift(image, offset, order=0, cval=background).ravel()
        for offset in offsets
        for image, background in zip(images, backgrounds, strict=True)
    ]
    np.testing.assert_array_equal(X, np.array(expected), strict=True)
    assert y.tolist() == [7, 3] * 9


@pytest.mark.parametrize(
    ("shape", "radius", "cause"),
    [(None, 1, "no image shape"), ((2, 3), 2, "radius")],
)
def test_bad_shifts(shape, radius, cause):
    with pytest.raises(ValueError, match=cause):
        with_shifts(np.zeros((4, 6)), np.zeros(4), shape, radius)
