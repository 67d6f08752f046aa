"""Reading new, unlabelled files in the way that a model's training data was read."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdlrepro.data.folders import IMAGE_SUFFIXES, as_text, images_under
from sdlrepro.data.images import as_colour, read_image, resized
from sdlrepro.data.labelled import checked_samples
from sdlrepro.data.own import adjusted, kind_of, read_arrays
from sdlrepro.data.reading import Reading
from sdlrepro.data.tables import LABEL_NAMES, read_named, read_unnamed

log = logging.getLogger(__name__)

_BATCH_VALUES = 2**23
_FAR_BRIGHTER = 10


class Batch(NamedTuple):
    names: list[str]
    rows: np.ndarray  # (n_samples, n_features)


def read_inputs(paths: list[Path], reading: Reading) -> Iterator[Batch]:
    """The samples in image files, folders of them, tables and .npz files, in order."""
    images: list[Path] = []
    for path in paths:
        if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
            images += images_under(path) if path.is_dir() else [path]
            continue
        yield from _images(images, reading)
        images = []
        yield (_table if kind_of(path, "image files, ") == "table" else _arrays)(path, reading)
    yield from _images(images, reading)


def _images(files: list[Path], reading: Reading) -> Iterator[Batch]:
    size = max(_BATCH_VALUES // reading.n_features, 1)
    for first in range(0, len(files), size):
        batch = files[first : first + size]
        yield Batch(
            [as_text(str(file)) for file in batch],
            np.array([_image(file, reading) for file in batch]),
        )


def _image(file: Path, reading: Reading) -> np.ndarray:
    shape = reading.shape
    if not reading.white or shape[2:] not in [(), (3,)]:
        raise ValueError(
            f"{file}: the model does not know its samples as pixels of some scale. Give it an .npz."
        )
    image = read_image(file, colour=len(shape) == 3)
    if reading.resizes:
        image = resized(image, shape)
    if shape not in (image.shape, (image.size,)):
        wanted = f"{shape[1]}×{shape[0]}" if len(shape) > 1 else f"{shape[0]} values"
        raise ValueError(
            f"{file} is {image.shape[1]}×{image.shape[0]} pixels, but the model takes {wanted}. "
            "A model resizes images if its source had `resize`."
        )
    return (image.ravel() * reading.white).astype(np.float32)


def _arrays(path: Path, reading: Reading) -> Batch:
    arrays, shape = read_arrays(path), reading.shape
    keys: list[str] = [key for key in ("x", "x_test") if key in arrays] or list(arrays)
    if len(keys) != 1:
        raise ValueError(f"{path}: expected one array, or X or X_test; found {', '.join(arrays)}")
    key, stored = keys[0].capitalize() if keys[0][0] == "x" else keys[0], arrays[keys[0]]
    if "x_train" in arrays and key != "X_train":
        log.warning("%s: only %s is classified.", path, key)
    is_one_image = (
        stored.ndim == len(shape) > 1 and stored.shape[-1] == shape[-1] < reading.n_features
    )
    X = checked_samples(path, stored[None] if is_one_image else stored, key)
    if X.ndim > 2 and len(shape) > 1:
        X = adjusted(path, X, shape[:2] if reading.resizes else None, colour=len(shape) == 3)
        X = np.array(list(map(as_colour, X))) if shape[2:] == (3,) else X
    if X.shape[1:] not in (shape, (reading.n_features,)) and (X[0].size,) != shape:
        raise ValueError(f"{path}: samples have shape {X.shape[1:]}, but the model takes {shape}.")
    if (
        len(shape) > 1
        and reading.white == 1
        and stored.dtype in (np.uint8, np.uint16)
        and X.max() > 1
    ):
        X = X / np.iinfo(stored.dtype).max
    names = [f"{path} {key}[{row}]" for row in range(len(X))]
    return Batch(names, _on_scale(path, X.reshape(len(X), -1), reading))


def _table(path: Path, reading: Reading) -> Batch:
    if reading.columns:
        sheet = read_named(path, reading.columns)
        places = list(map(sheet.place, reading.columns))
    else:
        found = read_unnamed(path, reading.n_features)
        names = found.header if found else []
        places = [
            place for place, name in enumerate(names) if name and name.lower() not in LABEL_NAMES
        ]
        if not found or len(places) != reading.n_features:
            raise ValueError(
                f"{path}: the model takes {reading.n_features} columns, beside any that is unnamed "
                f"or named {', '.join(sorted(LABEL_NAMES))}."
            )
        sheet = found
    names = [f"{path} {row}" for row in sheet.row_names]
    return Batch(names, _on_scale(path, sheet.numbers(places), reading))


def _on_scale(path: Path, rows: np.ndarray, reading: Reading) -> np.ndarray:
    if len(reading.shape) > 1 and reading.white and rows.max() > _FAR_BRIGHTER * reading.white:
        log.warning(
            "%s has values up to %g, but the model was trained on 0 to %g.",
            *(path, rows.max(), reading.white),
        )
    return rows
