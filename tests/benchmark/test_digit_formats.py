import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sdlrepro.benchmark.sources.idx import read_idx
from sdlrepro.benchmark.sources.usps import read_usps

seeded = settings(derandomize=True, deadline=None, max_examples=40)
byte_arrays = arrays(np.uint8, array_shapes(min_side=0, max_side=5))


def idx(shape, body=b""):
    return struct.pack(f">3sB{len(shape)}I", b"\0\0\x08", len(shape), *shape) + body


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "digits.gz"


@seeded
@given(array=byte_arrays)
def test_idx_round_trip(path, array):
    path.write_bytes(gzip.compress(idx(array.shape, array.tobytes())))
    np.testing.assert_array_equal(read_idx(path), array, strict=True)


@seeded
@given(array=byte_arrays, cut=st.integers(0, 999))
def test_idx_of_any_other_length_is_refused(path, array, cut):
    plain = idx(array.shape, array.tobytes())
    packed = gzip.compress(plain)
    short, long = gzip.compress(plain[: cut % len(plain)]), gzip.compress(plain + b"\0")
    for content in (short, long, packed[: cut % len(packed)], plain):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"digits\.gz: "):
            read_idx(path)


@seeded
@given(position=st.integers(0, 999), flip=st.integers(1, 255))
def test_damaged_idx_never_gives_wrong_values(path, position, flip):
    content = bytearray(gzip.compress(idx((40,), bytes(range(40))), mtime=0))
    content[position % len(content)] ^= flip
    path.write_bytes(content)
    try:
        assert read_idx(path).tolist() == list(range(40))
    except ValueError as error:
        assert "digits.gz" in str(error)


@pytest.mark.parametrize(("shape", "cause"), [((2**29,), "holds 3"), ((2**32 - 1,) * 3, "limit")])
def test_overstated_idx_is_refused_without_allocation(path, shape, cause):
    path.write_bytes(gzip.compress(idx(shape, b"abc")))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            read_idx(path)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_usps_is_rescaled_to_a_background_of_zero(path):
    path.write_bytes(gzip.compress(f"6.0000 1 0 {'-1 ' * 254}\n".encode()))
    images, digits = read_usps(path)
    assert digits.tolist() == [6]
    assert images.shape == (1, 16, 16)
    assert images[0, 0, :3].tolist() == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        ("1 0 0", "256 pixels"),
        ("1.5" + " 0" * 256, "digit from 0 to 9"),
        ("1" + " nan" * 256, "pixels must lie"),
        ("<html>", "convert"),
        ("0 " * 2000, "limit"),
    ],
    ids=range(6),
)
def test_bad_usps(path, text, cause):
    path.write_bytes(gzip.compress(text.encode()))
    with pytest.raises(ValueError, match=rf"digits\.gz: .*{cause}"):
        read_usps(path, max_bytes=2000)
