"""NumPy's files: an .npz with samples and labels, and a .npy with samples or one recording."""

import logging
import math
import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from sdlrepro._base.files import read_npz
from sdlrepro._base.values import suggestion
from sdlrepro.data.dataset import SPLIT_KEYS
from sdlrepro.data.folders import as_text
from sdlrepro.data.label_files import NO_LABEL, group_column, labels_of_samples
from sdlrepro.data.npy import read_npy
from sdlrepro.data.options import ReadingOptions, Variable
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.singles import Single

log = logging.getLogger(__name__)

_MASKS = "masks?|lengths"
# Arrays that would change the result if they were used, and what to do about each.
_UNUSED = {
    "groups?": "Call it `groups`, or give `groups_train` and `groups_test`",
    _MASKS: "Put NaN where a series has no value, and remove it",
    "weights?": "Remove it to give all samples the same weight",
}
_EXPECTED = "the arrays X and y, or X_train, y_train, X_test and y_test"

Arrays = dict[str, np.ndarray]


def read_labelled_npz(path: Path, options: ReadingOptions) -> list[Part]:
    stored = read_npz(path)
    found = roles(path, stored, options)
    return labelled(path, {key: stored[name] for key, name in found.items()}, options)


def roles(path: Path, names: Collection[str], options: ReadingOptions) -> dict[str, str]:
    """The name in the file of each array to read: of X and y, or X_train and so on, and groups."""
    given = dict[str, str](options.variables.items())
    given |= {"groups": options.groups} if options.groups and not group_column(options) else {}
    for name in given.values():
        if name.partition(".")[0] not in names and name not in names:
            raise ValueError(f"{path} has no array {name!r}. {suggestion(name, [*names])}")
    # Where the source names the samples, others called X and y are just further arrays.
    spare = [name for name in names if name not in given.values()]
    own = _by_lower_case(path, spare)
    found = {
        k: own[k.lower()]
        for k in get_args(Variable)
        if k.lower() in own and (not options.variables or "groups" in k)
    }
    found |= given
    if options.labels and len(spare) == 1 and "X" not in found:
        found["X"] = spare[0]
    wanted = {"X"} if options.labels else {"X", "y"}
    # Beside half of a split, X and y are ambiguous: a new split would ignore the user's test set.
    if found.keys() >= set(SPLIT_KEYS) and not options.labels:
        found = {key: name for key, name in found.items() if key not in wanted}
    elif {key for key in found if "groups" not in key} != wanted:
        expected = "X alone, as there are `labels`" if options.labels else _EXPECTED
        raise ValueError(
            f"{path}: expected {expected}; found {', '.join(names) or 'none'}. If they have other "
            "names, give the source `variables: {X: name, y: name}`."
        )
    if unused := [
        name for name in spare if name not in {n.partition(".")[0] for n in found.values()}
    ]:
        _refuse_unused(path, unused, *_UNUSED)
        log.warning("%s: left out the arrays %s", path, ", ".join(unused))
    return found


def labelled(path: Path, arrays: Arrays, options: ReadingOptions) -> list[Part]:
    """From arrays that are named by their roles."""
    suffixes = ["_train", "_test"] if "X_train" in arrays else [""]
    samples = [arrays[f"X{suffix}"] for suffix in suffixes]
    if options.samples == "columns":
        samples = [np.moveaxis(np.atleast_1d(X), -1, 0) for X in samples]
    n_first = len(np.atleast_1d(samples[0]))
    if options.labels:
        arrays["y"] = labels_of_samples(options, n_first)
    if listed := group_column(options):
        arrays["groups"] = labels_of_samples(listed, n_first)
    for key, array in arrays.items():
        if array.dtype.kind == "U" and (is_missing := np.isin(array, NO_LABEL)).any():
            raise ValueError(f"{path}: {key}[{is_missing.argmax()}] is missing.")
    if len(suffixes) == 2 and "groups" in arrays:
        groups = np.split(np.atleast_1d(arrays.pop("groups")), [n_first])
        arrays["groups_train"], arrays["groups_test"] = groups
    if stray := {key for key in arrays if "groups" in key} - {f"groups{s}" for s in suffixes}:
        raise ValueError(f"{path}: there is {min(stray)}, but no split.")
    return [
        replace(
            _part(path, X, f"X{suffix}"),
            labels=arrays[f"y{suffix}"],
            groups=arrays.get(f"groups{suffix}"),
            by_column=options.samples == "columns",
        )
        for suffix, X in zip(suffixes, samples, strict=True)
    ]


def read_labelled_npy(path: Path, options: ReadingOptions) -> list[Part]:
    if not options.labels:
        raise ValueError(f"{path}: give the source `labels`: a file with each sample's class.")
    if options.groups and not group_column(options):
        raise ValueError(f"{options.labels} has no column named {options.groups!r}.")
    return labelled(path, {"X": read_npy(path)}, options)


def read_new_npz(path: Path, reading: Reading) -> Part:
    return new(path, *only_array(path, reading.variables), reading)


def read_new_npy(path: Path, reading: Reading) -> Part:
    return new(path, "X", read_npy(path), reading)


def only_array(path: Path, preferred: Sequence[str] = ()) -> tuple[str, np.ndarray]:
    """The array of an .npz that is to be classified, and its name."""
    stored = read_npz(path)
    name = name_to_classify(path, stored, [name for name in preferred if name in stored])
    return name.capitalize() if name.lower() in ("x", "x_test") else name, stored[name]


def name_to_classify(path: Path, names: Collection[str], preferred: Sequence[str]) -> str:
    """`preferred` are names that training's file had too."""
    _refuse_unused(path, names, _MASKS)
    own = _by_lower_case(path, names)
    found = preferred[:1] or [own[key] for key in ("x", "x_test") if key in own] or [*names]
    if len(found) != 1:
        raise ValueError(f"{path}: expected one array, or X or X_test; found {', '.join(names)}")
    if "x_train" in own and found[0] != own["x_train"]:
        log.warning("%s: only %s is classified.", path, found[0])
    return found[0]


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


def new(path: Path, key: str, X: np.ndarray, reading: Reading, is_matlab: bool = False) -> Part:
    """Samples to classify, or one alone."""
    shape, name = reading.shape, as_text(str(path))
    if X.ndim > 1 and (is_matlab or reading.by_column):
        fits_last, fits_first = (
            math.prod(s) == reading.n_features for s in (X.shape[:-1], X.shape[1:])
        )
        if fits_last > fits_first or (
            fits_last == fits_first and reading.by_column and X.size != reading.n_features
        ):
            X = np.moveaxis(X, -1, 0)
    if reading.is_image:
        is_one = X.ndim == len(shape) and X.shape[-1] != reading.n_features
        is_one &= X.shape[-1:] == shape[-1:] or (reading.resizes and X.ndim == 2)
    else:
        is_one = X.ndim == 2 and reading.n_channels in X.shape and X.shape[1] != reading.n_features
        is_one = X.ndim == 1 or (is_one and reading.is_series)
    if is_one and path.suffix.lower() == ".npy":
        return Part(path, X[None], [name], one_per_file=True)
    return _part(path, X[None] if is_one else X, key, prefix=f"{name} ")


def _part(path: Path, X: np.ndarray, key: str, prefix: str = "") -> Part:
    names = [f"{prefix}{key}[{row}]" for row in range(len(X) if X.ndim > 1 and X.size else 0)]
    return Part(path, X, names, key=key)


def _by_lower_case(path: Path, names: Collection[str]) -> dict[str, str]:
    if len(lower := {name.lower(): name for name in names}) < len(names):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(names)}")
    return lower


def _refuse_unused(path: Path, names: Collection[str], *patterns: str) -> None:
    for pattern in patterns:
        for name in names:
            if re.fullmatch(rf"(\w+_)?({pattern})(_\w+)?", name, re.IGNORECASE):
                raise ValueError(f"{path}: the array `{name}` cannot be used. {_UNUSED[pattern]}.")
