"""Readers for users' own data sets."""

from pathlib import Path

import numpy as np

from sdlrepro._files import read_npz
from sdlrepro.data.dataset import SPLIT_KEYS, Dataset
from sdlrepro.data.folders import find_images
from sdlrepro.data.images import read_grey
from sdlrepro.data.labelled import check_size, from_split, from_whole


def load_path(path: str | Path, test_fraction: float, seed: int) -> Dataset:
    """Whatever a source's `path` names."""
    return (load_image_folder if Path(path).is_dir() else load_npz)(path, test_fraction, seed)


def load_npz(path: str | Path, test_fraction: float, seed: int) -> Dataset:
    """An .npz with X_train, y_train, X_test and y_test, or with X and y, which are then split.

    Keys may be in any case. X is (n, n_features) or (n, height, width), and keeps its scale.
    y is (n,) numbers or strings.
    """
    stored = read_npz(path)
    arrays = {key.lower(): array for key, array in stored.items()}
    if len(arrays) < len(stored):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(stored)}")
    split_keys = {key.lower() for key in SPLIT_KEYS}
    if split_keys <= arrays.keys():
        train, test = ((arrays[f"x_{part}"], arrays[f"y_{part}"]) for part in ("train", "test"))
        return from_split(path, train, test)
    # Beside half of a split, X and y are ambiguous: a new split would ignore the user's test set.
    if {"x", "y"} <= arrays.keys() and not split_keys & arrays.keys():
        return from_whole(path, (arrays["x"], arrays["y"]), test_fraction, seed)
    raise ValueError(
        f"{path}: expected the arrays X and y, or X_train, y_train, X_test and y_test; "
        f"found {', '.join(stored) or 'none'}"
    )


def load_image_folder(path: str | Path, test_fraction: float, seed: int) -> Dataset:
    """A folder of images per class, which is then split, or train/ and test/ holding such folders.

    The images must have one size. Pixels are grey levels in [0, 1].
    """
    parts = find_images(path)
    files = [file for part in parts for members in part.values() for file in members]
    labels = np.array([name for part in parts for name, members in part.items() for _ in members])
    images = _read_images(path, files)
    if len(parts) == 1:
        return from_whole(path, (images, labels), test_fraction, seed)
    n_train = sum(map(len, parts[0].values()))
    train, test = (images[:n_train], labels[:n_train]), (images[n_train:], labels[n_train:])
    return from_split(path, train, test)


def _read_images(folder: str | Path, files: list[Path]) -> np.ndarray:
    height, width = read_grey(files[0]).shape
    check_size(folder, len(files) * height * width)
    images = np.empty((len(files), height, width), np.float32)
    for index, file in enumerate(files):
        image = read_grey(file)
        if image.shape != (height, width):
            raise ValueError(
                f"{file} is {image.shape[1]}×{image.shape[0]} pixels, but {files[0]} is "
                f"{width}×{height}; all images must have the same size"
            )
        images[index] = image
    return images
