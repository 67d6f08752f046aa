import io
import os
import re
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdlrepro._base.files import atomic_path, read_npz

ARRAYS = {"X": np.asfortranarray(np.arange(12.0).reshape(3, 4)), "name": np.array("é")}


def test_atomic_path_appears_only_at_the_end_with_ordinary_permissions(tmp_path):
    target = tmp_path / "new" / "figure.pdf"
    previous = os.umask(0o022)
    try:
        with atomic_path(target) as temporary:
            temporary.write_text("whole")
            assert (temporary.parent, temporary.suffix) == (target.parent, ".pdf")
            assert not target.exists()
    finally:
        os.umask(previous)
    assert list(target.parent.iterdir()) == [target]
    assert target.stat().st_mode & 0o777 == 0o644


def test_failed_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_round_trip(tmp_path, save):
    arrays = {**ARRAYS, "empty": np.zeros((0, 3)), "blank": np.zeros(2**20)}
    save(tmp_path / "a.npz", **arrays)
    found = read_npz(tmp_path / "a.npz")
    assert found.keys() == arrays.keys()
    assert all(np.array_equal(found[key], arrays[key]) for key in arrays)


@pytest.mark.parametrize("directory_lies_too", [False, True])
def test_overstated_size_is_refused_without_allocation(tmp_path, directory_lies_too):
    header, path = io.BytesIO(), tmp_path / "a.npz"
    fields = {"descr": "|u1", "fortran_order": False, "shape": (2**30,)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    if directory_lies_too:
        content = bytearray(path.read_bytes())
        size = 2**30 + header.tell()
        struct.pack_into("<II", content, content.index(b"PK\x01\x02") + 20, size, size)
        path.write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"a\.npz.*X\.npy claims 1,073,74"):
            read_npz(path)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_npz_refusals_name_the_cause(tmp_path):
    np.savez(tmp_path / "objects.npz", y=np.array([None]))
    np.savez_compressed(tmp_path / "large.npz", X=np.zeros(1000))
    (tmp_path / "text.npz").write_text("hello")
    causes = {"objects": "pickle", "large": "limit", "text": "not an .npz", "absent": "No such"}
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=rf"{name}\.npz: .*{re.escape(cause)}"):
            read_npz(tmp_path / f"{name}.npz", max_bytes=5000)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([np.savez, np.savez_compressed]), st.integers(0, 999), st.integers(1, 255))
def test_damaged_npz_never_gives_wrong_values(tmp_path_factory, save, position, flip):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    save(path, X=ARRAYS["X"])
    content = bytearray(path.read_bytes())
    position %= len(content)
    path.write_bytes(content[:position])
    with pytest.raises(ValueError, match=r"damaged\.npz"):
        read_npz(path)
    content[position] ^= flip
    path.write_bytes(content)
    try:
        found = read_npz(path)
    except ValueError as error:
        assert "damaged.npz" in str(error)
    else:
        assert all(np.array_equal(array, ARRAYS["X"]) for array in found.values())
