"""Files of named arrays, an .npz or a .mat, and a .npy with samples or one recording."""

import logging
import re
from collections.abc import Collection as Container
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from sdlrepro._base.files import read_npy, read_npz
from sdlrepro._base.values import suggestion
from sdlrepro.data import matlab
from sdlrepro.data.collection import Collection, numbered
from sdlrepro.data.folders import as_text
from sdlrepro.data.label_files import NO_LABEL, group_column, labels_of_samples
from sdlrepro.data.options import Keys, ReadingOptions, Variable
from sdlrepro.data.schema import Schema

log = logging.getLogger(__name__)

_SPLIT = {"X_train", "y_train", "X_test", "y_test"}
_MASKS = "masks?|lengths"
# Arrays that would change the result if they were used, and what to do about each.
_UNUSED = {
    "groups?": "Call it `groups`, or give `groups_train` and `groups_test`",
    _MASKS: "Put NaN where a series has no value, and remove it",
    "weights?": "Remove it to give all samples the same weight",
}
_EXPECTED = "the arrays X and y, or X_train, y_train, X_test and y_test"


def read_labelled(path: Path, options: ReadingOptions) -> list[Collection]:
    """[all], or [train, test]."""
    if path.suffix.lower() == ".npy":
        if not options.labels:
            raise ValueError(f"{path}: give the source `labels`: a file with each sample's class.")
        if options.groups and not group_column(options):
            raise ValueError(f"{options.labels} has no column named {options.groups!r}.")
        arrays = {"X": read_npy(path)}
    elif path.suffix.lower() == ".mat":
        arrays = matlab.read_labelled(path, _roles(path, matlab.names(path), options), options)
    else:
        stored = read_npz(path)
        arrays = {key: stored[name] for key, name in _roles(path, stored, options).items()}
    suffixes = ["_train", "_test"] if "X_train" in arrays else [""]
    samples = [np.atleast_1d(arrays[f"X{suffix}"]) for suffix in suffixes]
    if options.samples == "columns":
        samples = [np.moveaxis(X, -1, 0) for X in samples]
    if options.labels:
        arrays["y"] = labels_of_samples(options, len(samples[0]))
    if listed := group_column(options):
        arrays["groups"] = labels_of_samples(listed, len(samples[0]))
    if len(suffixes) == 2 and "groups" in arrays:
        groups = np.split(np.atleast_1d(arrays.pop("groups")), [len(samples[0])])
        arrays["groups_train"], arrays["groups_test"] = groups
    if stray := {key for key in arrays if "groups" in key} - {f"groups{s}" for s in suffixes}:
        raise ValueError(f"{path}: there is {min(stray)}, but no split.")
    return [
        replace(
            numbered(X, f"X{suffix}", path),
            targets=_checked_labels(path, arrays, "y", suffix, len(X)),
            groups=_checked_labels(path, arrays, "groups", suffix, len(X)),
        )
        for suffix, X in zip(suffixes, samples, strict=True)
    ]


def _checked_labels(
    source: object, arrays: dict[str, np.ndarray], role: str, suffix: str, n_samples: int
) -> np.ndarray | None:
    if (y := arrays.get(key := role + suffix)) is None:
        return None
    y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.ndim != 1:
        raise ValueError(f"{source}: {key} must hold one label per sample, not shape {y.shape}")
    if y.dtype.kind not in "biufSU":
        raise ValueError(f"{source}: {key} must hold real numbers or strings, not {y.dtype}")
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError(f"{source}: {key}[{np.isfinite(y).argmin()}] is NaN or infinite")
    if y.dtype.kind == "U" and (is_missing := np.isin(y, NO_LABEL)).any():
        raise ValueError(f"{source}: {key}[{is_missing.argmax()}] is missing.")
    if len(y) != n_samples:
        raise ValueError(
            f"{source}: X{suffix} has {n_samples:,} samples, but {key} has {len(y):,} labels"
        )
    return np.strings.decode(y, "utf-8", "backslashreplace") if y.dtype.kind == "S" else y


def read_array(path: Path, preferred: tuple[str, ...] = ()) -> tuple[str, np.ndarray]:
    """The array that is to be classified, and its name. `preferred` are training's names."""
    if path.suffix.lower() == ".npy":
        return "X", np.atleast_1d(read_npy(path))
    is_matlab = path.suffix.lower() == ".mat"
    stored = dict.fromkeys(matlab.names(path), np.empty(0)) if is_matlab else read_npz(path)
    _refuse_unused(path, stored, _MASKS)
    own = _by_lower_case(path, stored)
    found = [name for name in preferred if name in stored or name.partition(".")[0] in stored][:1]
    found = found or [own[key] for key in ("x", "x_test") if key in own] or [*stored]
    if len(found) != 1:
        raise ValueError(f"{path}: expected one array, or X or X_test; found {', '.join(stored)}")
    if "x_train" in own and found[0] != own["x_train"]:
        log.warning("%s: only %s is classified.", path, found[0])
    array = matlab.read_samples(path, found[0]) if is_matlab else stored[found[0]]
    return found[0].capitalize() if found[0] in ("x", "x_test") else found[0], np.atleast_1d(array)


def read_new(path: Path, keys: Keys, schema: Schema) -> Collection:
    """Samples to classify, or one alone."""
    (key, X), name = read_array(path, schema.variables), as_text(str(path))
    by_column = keys.samples == "columns"
    if X.ndim > 1 and "samples" not in keys.stated and (by_column or path.suffix.lower() == ".mat"):
        # Where only one axis can hold the samples, that counts for more than training's did.
        first, last = (X.size == n * schema.n_features for n in (X.shape[0], X.shape[-1]))
        by_column = last if first != last else by_column and X.size != schema.n_features
    X = np.moveaxis(X, -1, 0) if by_column else X
    if X.dtype != object and schema.takes_as_one(X.shape):
        own = name if path.suffix.lower() == ".npy" else f"{name} {key}[0]"
        return Collection(np.array(X[None]), np.array([own]), name)
    return numbered(X, f"{name} {key}", name)


def _roles(path: Path, names: Container[str], options: ReadingOptions) -> dict[str, str]:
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
    if found.keys() >= _SPLIT and not options.labels:
        found = {key: name for key, name in found.items() if key not in wanted}
    elif {key for key in found if "groups" not in key} != wanted:
        expected = "X alone, as there are `labels`" if options.labels else _EXPECTED
        raise ValueError(
            f"{path}: expected {expected}; found {', '.join(names) or 'none'}. If they have other "
            "names, give the source `variables: {X: name, y: name}`."
        )
    used = {name.partition(".")[0] for name in found.values()}
    if unused := [name for name in spare if name not in used]:
        _refuse_unused(path, unused, *_UNUSED)
        log.warning("%s: left out the arrays %s", path, ", ".join(unused))
    return found


def _by_lower_case(path: Path, names: Container[str]) -> dict[str, str]:
    if len(lower := {name.lower(): name for name in names}) < len(names):
        raise ValueError(f"{path}: some keys differ only in case: {', '.join(names)}")
    return lower


def _refuse_unused(path: Path, names: Container[str], *patterns: str) -> None:
    for pattern in patterns:
        for name in names:
            if re.fullmatch(rf"(\w+_)?({pattern})(_\w+)?", name, re.IGNORECASE):
                raise ValueError(f"{path}: the array `{name}` cannot be used. {_UNUSED[pattern]}.")
