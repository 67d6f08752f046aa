"""Readers for users' own data sets."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sdlrepro._base.files import read_npz
from sdlrepro.data.dataset import SPLIT_KEYS, Dataset
from sdlrepro.data.folders import as_text, find_images, warn_of_left_out
from sdlrepro.data.images import as_grey, read_image, resized
from sdlrepro.data.labelled import check_size, checked_samples, from_split, from_whole

Kind = Literal["folder", "npz", "table"]
Size = Sequence[int] | None  # (height, width) to resize to

_KINDS: dict[str, Kind] = {".npz": "npz", ".csv": "table", ".tsv": "table"}
_KEYS = {"folder": {"resize", "colour"}, "npz": {"resize", "colour"}, "table": {"label", "ignore"}}


def kind_of(path: str | Path, also_read: str = "") -> Kind:
    path = Path(path)
    if path.is_dir():
        return "folder"
    if not path.exists():
        raise ValueError(f"{path}: there is no such file or folder.")
    if kind := _KINDS.get(path.suffix.lower()):
        return kind
    if _holds_arrays(path):
        return "npz"
    raise ValueError(
        f"{path}: an unknown kind of file. "
        f"These are read: {also_read}a folder of images, .npz, .csv and .tsv."
    )


def load_path(
    path: str | Path, test_fraction: float, seed: int, standardize: bool = False, **options: Any
) -> Dataset:
    """Whatever a source's `path` names. The options are the source's keys of the same names."""
    kind = kind_of(path)
    for key in sorted(options.keys() - _KEYS[kind]):
        raise ValueError(f"{path}: the key `{key}` does not apply to this kind of source.")
    readers: Any = {"folder": load_image_folder, "npz": load_npz, "table": load_table}
    data = readers[kind](path, test_fraction, seed, **options)
    return _standardised(path, data) if standardize else data


def load_npz(
    path: str | Path, test_fraction: float, seed: int, resize: Size = None, colour: bool = False
) -> Dataset:
    """An .npz with X_train, y_train, X_test and y_test, or with X and y, which are then split.

    Keys may be in any case. X is (n, n_features), (n, height, width) or (n, height, width,
    channels), and keeps its scale. y is (n,) numbers or strings.
    """
    arrays = read_arrays(path)

    def part(suffix: str) -> tuple[np.ndarray, np.ndarray]:
        X = adjusted(
            path, checked_samples(path, arrays[f"x{suffix}"], f"X{suffix}"), resize, colour
        )
        return X, arrays[f"y{suffix}"]

    split_keys = {key.lower() for key in SPLIT_KEYS}
    if split_keys <= arrays.keys():
        return _with(from_split(path, part("_train"), part("_test")), resizes=bool(resize))
    # Beside half of a split, X and y are ambiguous: a new split would ignore the user's test set.
    if {"x", "y"} <= arrays.keys() and not split_keys & arrays.keys():
        return _with(from_whole(path, part(""), test_fraction, seed), resizes=bool(resize))
    raise ValueError(
        f"{path}: expected the arrays X and y, or X_train, y_train, X_test and y_test; "
        f"found {', '.join(read_npz(path)) or 'none'}"
    )


def read_arrays(path: str | Path) -> dict[str, np.ndarray]:
    """An .npz file's arrays, by their keys in lower case."""
    stored = read_npz(path)
    arrays = {key.lower(): array for key, array in stored.items()}
    if len(arrays) < len(stored):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(stored)}")
    return arrays


def adjusted(path: str | Path, X: np.ndarray, resize: Size, colour: bool) -> np.ndarray:
    """Samples from an array, in grey unless `colour` keeps their channels, and resized."""
    if X.ndim == 4 and X.shape[3] > 4 and (X.shape[1] == 3 or (X.shape[1] == 1 and resize)):
        raise ValueError(
            f"{path}: samples of shape {X.shape[1:]} seem to have their channels first. "
            "Put them last, with np.moveaxis(X, 1, -1)."
        )
    if X.ndim == 4 and not colour:
        if X.shape[3] != 3:
            raise ValueError(
                f"{path}: samples of shape {X.shape[1:]} have {X.shape[3]} channels, on their last "
                "axis. Only 3 can be made grey; to keep them, give the source `colour: true`."
            )
        X = np.array([as_grey(image) for image in X], np.float32)
    if not resize:
        return X
    if X.ndim == 2:
        raise ValueError(f"{path}: `resize` needs images, and these samples are flat rows.")
    check_size(path, len(X) * resize[0] * resize[1] * X[0, 0, 0].size)
    return np.array([resized(image, tuple(resize)) for image in X], np.float32)


def load_image_folder(
    path: str | Path, test_fraction: float, seed: int, resize: Size = None, colour: bool = False
) -> Dataset:
    """A folder of images per class, which is then split, or train/ and test/ holding such folders.

    Pixels are in [0, 1].
    """
    parts = find_images(path)
    files = [file for part in parts for members in part.values() for file in members]
    labels = np.array([name for part in parts for name, members in part.items() for _ in members])
    warn_of_left_out(path, files)
    images = _read_images(path, files, resize, colour)
    names, n_train = (
        [as_text(f.relative_to(path).as_posix()) for f in files],
        sum(map(len, parts[0].values())),
    )
    if len(parts) == 1:
        data = from_whole(path, (images, labels), test_fraction, seed, names)
    else:
        train, test = (images[:n_train], labels[:n_train]), (images[n_train:], labels[n_train:])
        data = from_split(path, train, test, names[n_train:])
    return _with(data, white=1, resizes=bool(resize))


def load_table(
    path: str | Path,
    test_fraction: float,
    seed: int,
    label: str | None = None,
    ignore: Sequence[str] = (),
) -> Dataset:
    """A CSV or TSV file with a row for each sample. Every other column is a feature."""
    from sdlrepro.data.tables import read_named  # pandas is slow to import

    if label is None:
        raise ValueError(f"{path}: give the source a `label`: the name of the column of classes.")
    sheet = read_named(path, [label, *ignore])
    columns = tuple(name for name in sheet.header if name not in (label, *ignore))
    if "" in columns:
        raise ValueError(
            f"{path}: column {sheet.cells.columns[sheet.header.index('')] + 1} has no name. If it "
            'only numbers the rows, give the source `ignore: [""]`.'
        )
    whole = sheet.numbers(list(map(sheet.place, columns))), sheet.labels(label)
    return _with(from_whole(path, whole, test_fraction, seed, sheet.row_names), columns=columns)


def _read_images(folder: str | Path, files: list[Path], resize: Size, colour: bool) -> np.ndarray:
    height, width = resize or read_image(files[0], colour).shape[:2]
    shape = (len(files), height, width, 3)[: 3 + colour]
    check_size(folder, int(np.prod(shape)))
    images = np.empty(shape, np.float32)
    for index, file in enumerate(files):
        image = read_image(file, colour)
        if image.shape[:2] != (height, width) and not resize:
            raise ValueError(
                f"{file} is {image.shape[1]}×{image.shape[0]} pixels, but {files[0]} is "
                f"{width}×{height}. Give the source `resize: [height, width]`."
            )
        images[index] = resized(image, (height, width))
    return images


def _standardised(path: str | Path, data: Dataset) -> Dataset:
    """Each feature gets mean 0 and standard deviation 1 on the training set."""
    if data.image_shape:
        raise ValueError(f"{path}: `standardize` is for tables and flat rows, not for images.")
    X = data.X_train.astype(np.float64)
    spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    data = _with(data, centres=X.mean(axis=0).tolist(), spreads=spreads.tolist())
    X_train, X_test = map(data.reading.standardised, (data.X_train, data.X_test))
    return replace(data, X_train=X_train, X_test=X_test)


def _with(data: Dataset, **changes: Any) -> Dataset:
    return replace(data, reading=replace(data.reading, **changes))


def _holds_arrays(path: Path) -> bool:
    """An .npz under any other name is read too."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())
