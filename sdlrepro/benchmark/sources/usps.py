"""The gzipped text format of the USPS digits: a row is the digit, then 256 values in [−1, 1]."""

from pathlib import Path

import numpy as np

from sdlrepro.benchmark.sources._gzip import open_gzip, read_at_most
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split

MAX_USPS_BYTES = 64 * 2**20
_SIDE = 16


def load_usps(folder: str | Path, *_: object) -> Dataset:
    """USPS from zip.train.gz and zip.test.gz, with pixels in [0, 1]."""
    train, test = (read_usps(Path(folder, f"zip.{part}.gz")) for part in ("train", "test"))
    return from_split(folder, train, test)


def read_usps(path: str | Path, max_bytes: int = MAX_USPS_BYTES) -> tuple[np.ndarray, np.ndarray]:
    """Read float32 images (n, 16, 16) in [0, 1] with background 0, and int64 digits (n,)."""
    with open_gzip(path) as stream:
        content = read_at_most(stream, max_bytes + 1)
        if len(content) > max_bytes:
            raise ValueError(f"it unpacks to more than the limit of {max_bytes:,} bytes")
        if not content.strip():
            raise ValueError("the file is empty")
        rows = np.loadtxt(content.decode().splitlines(), ndmin=2, comments=None)
        digits, pixels = rows[:, 0], rows[:, 1:]
        if pixels.shape[1] != _SIDE**2:
            raise ValueError(f"a row must hold a digit and 256 pixels, not {pixels.shape[1]}")
        if not np.isin(digits, range(10)).all():
            raise ValueError("each row must start with a digit from 0 to 9")
        if not (np.abs(pixels) <= 1).all():
            raise ValueError("pixels must lie in [-1, 1]")
    images = ((pixels + 1) / 2).astype(np.float32).reshape(-1, _SIDE, _SIDE)
    return images, digits.astype(np.int64)
