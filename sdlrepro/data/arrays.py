"""NumPy's files: an .npz with samples and labels, and a .npy with samples or one recording."""

import logging
import re
import zipfile
from pathlib import Path

import numpy as np

from sdlrepro._base.files import read_npz
from sdlrepro.data.dataset import SPLIT_KEYS
from sdlrepro.data.folders import as_text
from sdlrepro.data.label_files import labels_of_samples
from sdlrepro.data.npy import read_npy
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.singles import Single

log = logging.getLogger(__name__)

_MASKS = "masks?|lengths"
# Arrays that would change the result if they were used, and what to do about each.
_UNUSED = {
    "groups?": "A group could lie on both sides of a split. Keep one sample of each, or remove it",
    _MASKS: "Put NaN where a series has no value, and remove it",
    "weights?": "Remove it to give all samples the same weight",
}


def read_labelled_npz(path: Path, options: ReadingOptions) -> list[Part]:
    """X and y, or X_train, y_train, X_test and y_test. Keys may be in any case."""
    arrays, split_keys = _arrays(path), {key.lower() for key in SPLIT_KEYS}
    _refuse_unused(path, arrays, *_UNUSED)
    if options.labels and "y" not in arrays and (len(arrays) == 1 or "x" in arrays):
        return _with_labels(path, arrays.get("x", next(iter(arrays.values()))), options)
    if options.labels:
        raise ValueError(f"{path}: with `labels`, it must hold X alone; found {', '.join(arrays)}")
    suffixes = ["_train", "_test"] if split_keys <= arrays.keys() else [""]
    # Beside half of a split, X and y are ambiguous: a new split would ignore the user's test set.
    if suffixes == [""] and (split_keys & arrays.keys() or not {"x", "y"} <= arrays.keys()):
        raise ValueError(
            f"{path}: expected the arrays X and y, or X_train, y_train, X_test and y_test; "
            f"found {', '.join(read_npz(path)) or 'none'}"
        )
    parts = [_part(path, arrays.pop(f"x{s}"), f"X{s}", arrays.pop(f"y{s}")) for s in suffixes]
    if arrays:
        log.warning("%s: left out the arrays %s", path, ", ".join(arrays))
    return parts


def read_labelled_npy(path: Path, options: ReadingOptions) -> list[Part]:
    if not options.labels:
        raise ValueError(f"{path}: give the source `labels`: a file with each sample's class.")
    return _with_labels(path, read_npy(path), options)


def read_new_npz(path: Path, reading: Reading) -> Part:
    return _new(path, *only_array(path), reading)


def read_new_npy(path: Path, reading: Reading) -> Part:
    return _new(path, "X", read_npy(path), reading)


def only_array(path: Path) -> tuple[str, np.ndarray]:
    """The array of an .npz that is to be classified, and its name."""
    arrays = _arrays(path)
    _refuse_unused(path, arrays, _MASKS)
    keys: list[str] = [key for key in ("x", "x_test") if key in arrays] or list(arrays)
    if len(keys) != 1:
        raise ValueError(f"{path}: expected one array, or X or X_test; found {', '.join(arrays)}")
    key = keys[0].capitalize() if keys[0][0] == "x" else keys[0]
    if "x_train" in arrays and key != "X_train":
        log.warning("%s: only %s is classified.", path, key)
    return key, arrays[keys[0]]


def as_single(path: Path, array: np.ndarray) -> Single:
    if array.dtype.kind not in "biuf" or not array.size or not array.ndim:
        raise ValueError(f"{path} must hold real numbers, not {array.shape} of {array.dtype}.")
    return Single(array, None)


def holds_arrays(path: Path) -> bool:
    """An .npz under any other name is read too."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())


def _new(path: Path, key: str, X: np.ndarray, reading: Reading) -> Part:
    shape, name = reading.shape, as_text(str(path))
    if reading.is_image:
        is_one = X.ndim == len(shape) and X.shape[-1] != reading.n_features
        is_one &= X.shape[-1:] == shape[-1:] or (reading.resizes and X.ndim == 2)
    else:
        is_one = X.ndim == 2 and reading.n_channels in X.shape and X.shape[1] != reading.n_features
        is_one = X.ndim == 1 or (is_one and reading.is_series)
    if is_one and path.suffix.lower() == ".npy":
        return Part(path, X[None], [name], one_per_file=True)
    return _part(path, X[None] if is_one else X, key, prefix=f"{name} ")


def _with_labels(path: Path, X: np.ndarray, options: ReadingOptions) -> list[Part]:
    return [_part(path, X, "X", labels_of_samples(options, len(np.atleast_1d(X))))]


def _part(
    path: Path, X: np.ndarray, key: str, labels: np.ndarray | None = None, prefix: str = ""
) -> Part:
    names = [f"{prefix}{key}[{row}]" for row in range(len(X) if X.ndim > 1 else 0)]
    return Part(path, X, names, labels, key=key)


def _arrays(path: Path) -> dict[str, np.ndarray]:
    """An .npz file's arrays, by their keys in lower case."""
    stored = read_npz(path)
    arrays = {key.lower(): array for key, array in stored.items()}
    if len(arrays) < len(stored):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(stored)}")
    return arrays


def _refuse_unused(path: Path, arrays: dict[str, np.ndarray], *patterns: str) -> None:
    for pattern in patterns:
        for key in arrays:
            if re.fullmatch(rf"(\w+_)?({pattern})(_\w+)?", key):
                raise ValueError(f"{path}: the array `{key}` cannot be used. {_UNUSED[pattern]}.")
