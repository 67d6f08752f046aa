"""The gzipped IDX format of MNIST. Only files with the right checksum get here."""

import gzip
from pathlib import Path

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split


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


def read_idx(path: Path) -> np.ndarray:
    """Unsigned bytes, after a header that has the number of axes and then the size of each."""
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
