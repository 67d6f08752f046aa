"""The built-in data sets, with pixels in [0, 1]. Only files with the right checksum get here."""

import gzip
from pathlib import Path

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split, from_whole


def load_mnist(folder: str | Path, *_: object) -> Dataset:
    """MNIST, or a set with the same four gzipped IDX files."""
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


def load_usps(folder: str | Path, *_: object) -> Dataset:
    """USPS from zip.train.gz and zip.test.gz."""
    train, test = (read_usps(Path(folder, f"zip.{part}.gz")) for part in ("train", "test"))
    return from_split(folder, train, test)


def read_usps(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Images (n, 16, 16) and digits (n,), from rows of a digit and 256 values in [−1, 1]."""
    rows = np.loadtxt(path)
    images = ((rows[:, 1:] + 1) / 2).astype(np.float32).reshape(-1, 16, 16)
    return images, rows[:, 0].astype(np.int64)


def load_sklearn_digits(_: object, test_fraction: float, seed: int) -> Dataset:
    """1,797 digits of 8×8 pixels."""
    from sklearn.datasets import load_digits  # slow to import

    digits = load_digits()
    whole = digits.images / 16, digits.target
    return from_whole("scikit-learn's digits", whole, test_fraction, seed)
