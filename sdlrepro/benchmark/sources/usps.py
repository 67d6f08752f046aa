"""The gzipped text format of the USPS digits: a row is the digit, then 256 values in [−1, 1]."""

from pathlib import Path

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import from_split


def load_usps(folder: str | Path, *_: object) -> Dataset:
    """USPS from zip.train.gz and zip.test.gz, with pixels in [0, 1]."""
    train, test = (read_usps(Path(folder, f"zip.{part}.gz")) for part in ("train", "test"))
    return from_split(folder, train, test)


def read_usps(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Read float32 images (n, 16, 16) in [0, 1] with background 0, and int64 digits (n,)."""
    rows = np.loadtxt(path)
    images = ((rows[:, 1:] + 1) / 2).astype(np.float32).reshape(-1, 16, 16)
    return images, rows[:, 0].astype(np.int64)
