"""From a user's own files to a data set."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sdlrepro.data import class_folders, files, folders, windows
from sdlrepro.data.collection import Collection, check_size, joined, stacked
from sdlrepro.data.conforming import conform
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.forms import find_schema
from sdlrepro.data.labelled import assembled, drawn_split, numbered_groups, without_leaks
from sdlrepro.data.names import meaning, one_spelling
from sdlrepro.data.options import Duration, Keys, ReadingOptions
from sdlrepro.data.preprocessing import needs_float64
from sdlrepro.data.scale import Scale
from sdlrepro.data.splits import group_copies
from sdlrepro.data.targets import refuse_fractions, with_faults, with_numbers

log = logging.getLogger(__name__)

# The keys that apply to each kind of file, beside `task`, `kind`, `standardize` and `unlabelled`.
_LISTS, _SERIES = {"labels", "groups"}, {"channels", "rate", "missing", "window"}
_ARRAYS = _LISTS | _SERIES | {"resize", "colour", "samples"}
_TABLES = _LISTS | _SERIES | {*Keys.model_fields, "label"}
_KEYS = {
    **dict.fromkeys(folders.IMAGES, _LISTS | {"resize", "colour"}),
    **dict.fromkeys(folders.TABLES + folders.TEXT, _TABLES),
    **dict.fromkeys([".npz", ".mat"], _ARRAYS | {"variables"}),
    **dict.fromkeys(folders.AUDIO, _LISTS | _SERIES - {"missing"}),
    **{".npy": _ARRAYS, ".ts": _SERIES},
}


def load_path(path: str | Path, test_fraction: float, seed: int, **keys: Any) -> Dataset:
    """Whatever a source's `path` names, read as its other keys say. No sample is on both sides."""
    path, options = Path(path), ReadingOptions(**keys)
    if (window := options.window and Duration.of(options.window)) and not options.kind:
        options = options.model_copy(update={"kind": "series"})
    first, *second = _read(path, options)
    image_shape = *(options.resize or (None, None)), None if options.colour else 1
    schema, train = find_schema(first, options, options.kind, image_shape)
    if options.task == "novelty" and not schema.kind:
        schema, train = find_schema(first, options, "series")
    if options.standardize and options.task == "novelty":
        raise ValueError(f"{path}: a detector needs no `standardize`.")
    if options.resize and schema.kind != "image":
        raise ValueError(f"{path}: `resize` needs images, and these are series or flat rows.")
    if options.standardize and schema.kind == "image":
        raise ValueError(f"{path}: `standardize` is for tables and series, not for images.")
    if window:
        if schema.kind != "series":
            raise ValueError(f"{path}: `window` is for series, not for images.")
        train = replace(windows.cut(path, train, window), columns=())
        schema = replace(schema, columns=(), scale=Scale.of(train.samples))
    if schema.kind == "series" and schema.n_channels > 1:
        scales = tuple(map(Scale.of, np.moveaxis(train.padded(), 2, 0)))
        schema = replace(schema, channel_scales=scales)
    dtype = "float64" if not schema.is_sound and needs_float64(train.padded()) else "float32"
    variables = tuple(name for key in ("X_test", "X") if (name := options.variables.get(key)))
    schema = replace(schema, dtype=dtype, variables=variables)
    train = train.with_values(train.values.astype(dtype, copy=False))
    task = options.task or "classification"
    if second:
        test = conform(second[0], schema, options)
        test = windows.cut(path, test, window) if window else test
    elif task == "novelty" and not np.any(train.targets):  # without faults there is nothing to test
        test = train[:0]
    else:
        train, test = drawn_split(path, train, test_fraction, seed, numbered_groups(train), task)
    if schema.kind == "series" and not schema.columns:  # without the padding
        lengths = np.r_[train.lengths, test.lengths]
        shape = int(lengths.max()), schema.n_channels
        schema = replace(schema, shape=shape, lengths_vary=bool(np.ptp(lengths)))
        train, test = (replace(side, padded_length=0) for side in (train, test))
    check_size(path, (len(train) + len(test)) * schema.n_features, dtype)
    data = without_leaks(path, assembled(path, schema, train, test, task))
    data = replace(data, is_given_split=bool(second))
    if options.unlabelled:
        data = replace(data, unlabelled=_unlabelled(Path(options.unlabelled), data, window))
    return data.standardised() if options.standardize else data


def _read(path: Path, options: ReadingOptions) -> list[list[Collection]]:
    """The parts of [all], or of [train, test]."""
    paths, further = [path], folders.lying_in(path, options.further_files)
    if path.is_dir():
        paths = [] if options.labels else folders.split_files(path, but=further)
    is_lone = options.task == "novelty" and not (options.label or options.labels or options.id)
    if is_lone and path.is_file() and files.suffix_of(path) in folders.RECORDINGS:
        _check_keys(path, options, path, {"samples", "variables"})
        return with_faults(path, class_folders.read_sides(path.parent, [{path: ""}], options))
    if not paths:
        labels = class_folders.find_samples(path, options, but=further)
        _check_keys(path, options, next(iter(labels[0])), {"label", "id", "samples", "variables"})
        sides = class_folders.read_sides(path, labels, options)
        return _with_targets(path, sides, options, are_folders=not options.labels)
    _check_keys(path, options, paths[0], set())
    sides = [side for file in paths for side in files.read_labelled(file, options)]
    if len({side[0].groups is None for side in sides}) > 1:
        raise ValueError(f"{path}: groups must be given for both training and test samples.")
    if len(sides) > 2:
        raise ValueError(f"{path}: {paths[0].name} or {paths[1].name} is split once more.")
    for side, file in zip(sides, paths * 2, strict=False):  # ids do not repeat the source's path
        start = f"{file.name} " * (len(paths) > 1)
        for n, part in enumerate(side):
            ids = [start + name.removeprefix(f"{file} ") for name in part.ids]
            side[n] = replace(part, ids=np.array(ids))
    return _with_targets(path, sides, options)


def _check_keys(path: Path, options: ReadingOptions, file: Path, but: set[str]) -> None:
    allowed = {"task", "kind", "standardize", "unlabelled", *_KEYS[files.suffix_of(file)] - but}
    for key in sorted(options.reader_options.keys() - allowed - {"label" * bool(options.labels)}):
        raise ValueError(f"{path}: the key `{key}` does not apply to this kind of source.")


def _with_targets(
    path: Path, sides: list[list[Collection]], options: ReadingOptions, are_folders: bool = False
) -> list[list[Collection]]:
    """As the `task` needs them. Classes get one spelling each, but two folders are two classes."""
    if options.task == "regression":
        return [list(map(with_numbers, side)) for side in sides]
    if options.task == "novelty":
        return with_faults(path, sides)
    parts = [part for side in sides for part in side]
    if not options.task:
        refuse_fractions(path, parts)
    labels = [part.targets for part in parts if part.targets is not None]
    if are_folders or len(labels) < len(parts) or any(y.dtype.kind != "U" for y in labels):
        return sides
    try:
        spelled = np.split(one_spelling(np.concatenate(labels)), np.cumsum([*map(len, labels)]))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return [[replace(part, targets=spelled.pop(0)) for part in side] for side in sides]


def _unlabelled(path: Path, data: Dataset, window: Duration | None) -> Collection:
    """The samples at `path`, read as `predict` would read them.

    Copies of labelled samples are left out, since some split may validate or test on any of those.
    """
    if "-1" in map(meaning, data.class_names):
        raise ValueError(
            f"{path}: the labelled samples have a class -1, which also stands for no label. "
            "Move such samples to `unlabelled`, or rename the class if it is a real one."
        )
    schema, parts, n_samples = data.schema, [], len(data.samples)
    keys = Keys().over(schema.keys)
    for file in files.new_files([path], schema):
        parts.append(conform(files.read_new(file, keys, schema), schema, keys))
        parts[-1] = windows.cut(file, parts[-1], window) if window else parts[-1]
        check_size(path, (n_samples := n_samples + len(parts[-1])) * schema.n_features)
    samples = replace(joined(parts), targets=None, groups=None, padded_length=0)
    if n_cut := np.count_nonzero(samples.lengths > schema.shape[0]):
        log.warning("%s: cut %d series to the length of the longest labelled one.", path, n_cut)
        samples = replace(samples, samples=stacked([x[: schema.shape[0]] for x in samples.samples]))
        samples = samples[np.array([not np.isnan(x).all() for x in samples.samples])]
    copies = group_copies([*data.samples.samples, *samples.samples])
    is_new = ~np.isin(copies[len(data.samples) :], copies[: len(data.samples)])
    if not is_new.any():
        raise ValueError(f"{path}: every unlabelled sample is a copy of a labelled one.")
    if not is_new.all():
        log.warning("%s: left out %d copies of labelled samples.", path, (~is_new).sum())
    return samples[is_new]
