import gzip
import struct

import numpy as np
import pytest

from sdlrepro.benchmark.sources.readers import read_idx, read_usps


@pytest.mark.parametrize("shape", [(300,), (2, 3, 260)])
def test_idx_round_trip(tmp_path, shape):
    array = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    header = struct.pack(f">3sB{len(shape)}I", b"\0\0\x08", len(shape), *shape)
    (tmp_path / "digits.gz").write_bytes(gzip.compress(header + array.tobytes()))
    np.testing.assert_array_equal(read_idx(tmp_path / "digits.gz"), array, strict=True)


def test_usps_has_the_digit_and_then_pixels_from_minus_one_to_one(tmp_path):
    pixels = np.random.default_rng(0).integers(5, size=(2, 16, 16)) / 4
    np.savetxt(tmp_path / "zip.gz", np.c_[[7, 0], 2 * pixels.reshape(2, -1) - 1], "%.4f")
    images, digits = read_usps(tmp_path / "zip.gz")
    np.testing.assert_array_equal(images, np.float32(pixels), strict=True)
    assert digits.tolist() == [7, 0]
