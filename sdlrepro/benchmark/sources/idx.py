"""The gzipped IDX format of MNIST."""

import math
import struct
from pathlib import Path

import numpy as np

from sdlrepro.benchmark.sources._gzip import open_gzip, read_at_most
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split

MAX_IDX_BYTES = 2**30
_UNSIGNED_BYTE_MAGIC = b"\x00\x00\x08"


def load_mnist(folder: str | Path, *_: object) -> Dataset:
    """MNIST, or a set with the same four gzipped IDX files, with pixels in [0, 1]."""
    train, test = (
        (
            read_idx(Path(folder, f"{part}-images-idx3-ubyte.gz")) / np.float32(255),
            read_idx(Path(folder, f"{part}-labels-idx1-ubyte.gz")),
        )
        for part in ("train", "t10k")
    )
    return from_split(folder, train, test)


def read_idx(path: str | Path, max_bytes: int = MAX_IDX_BYTES) -> np.ndarray:
    """Read a uint8 array of the shape that the header gives, and of at most `max_bytes`."""
    with open_gzip(path) as stream:
        magic = stream.read(4)
        if magic[:-1] != _UNSIGNED_BYTE_MAGIC or magic[-1] == 0:
            raise ValueError(f"not an IDX file of unsigned bytes (it starts with {magic!r})")
        n_dimensions = magic[-1]
        sizes = stream.read(4 * n_dimensions)
        if len(sizes) < 4 * n_dimensions:
            raise ValueError("the IDX header is truncated")
        shape = struct.unpack(f">{n_dimensions}I", sizes)
        claimed = math.prod(shape)
        if claimed > max_bytes:
            raise ValueError(f"the header claims {claimed:,} bytes; the limit is {max_bytes:,}")
        # One byte more finds trailing data, and makes gzip check its CRC.
        content = read_at_most(stream, claimed + 1)
        if len(content) != claimed:
            held = "more" if len(content) > claimed else f"{len(content):,}"
            raise ValueError(f"the header claims {claimed:,} bytes, but the file holds {held}")
        return np.frombuffer(content, np.uint8).reshape(shape)
