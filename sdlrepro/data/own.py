"""From a user's own files to a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sdlrepro.data import class_folders, folders
from sdlrepro.data.conforming import adjusted, conformed
from sdlrepro.data.dataset import Dataset, class_name
from sdlrepro.data.formats import Format, format_of
from sdlrepro.data.labelled import (
    Labelled,
    assembled,
    check_array,
    check_size,
    check_values,
    checked_labels,
    held_out,
)
from sdlrepro.data.layout import find_layout, series_lengths
from sdlrepro.data.leaks import joined, with_groups
from sdlrepro.data.names import one_spelling, places_of
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.scale import Scale, counting, needs_float64
from sdlrepro.data.series import padded
from sdlrepro.data.unlabelled import with_unlabelled


def load_path(path: str | Path, test_fraction: float, seed: int, **keys: Any) -> Dataset:
    """Whatever a source's `path` names, read as its other keys say.

    A user's own test set is read as `predict` would read it. No sample is on both sides.
    """
    path, options = Path(path), ReadingOptions(**keys)
    first, *second = _with_classes(path, _read(path, options))
    rows, reading = _rows(first, options)
    train = _labelled(first, rows)
    named = None if first.groups is None else np.concatenate([p.groups for p in (first, *second)])
    if not second:
        held = held_out(path, train.y, test_fraction, seed, joined(rows, named))
        train, test = train.take(~held), train.take(held)
        named = None if named is None else np.r_[named[~held], named[held]]
    scale = _scale(train, first)
    reading = replace(reading, scale=scale, white=scale.white)
    if reading.is_series and (n := reading.n_channels) > 1:
        scales = tuple(Scale.of(train.X[:, channel::n], train.y) for channel in range(n))
        reading = replace(reading, channel_scales=scales)
    if second:
        test = _labelled(second[0], conformed(_in_order_of(first, second[0]), reading))
        source = f"the test samples of {path}"
        reading.check_scales(source, reading.extremes(test.X), test.names.tolist(), test.X.size)
    if reading.is_series:
        train, test, reading = _of_one_length(path, train, test, reading)
    data = with_groups(path, assembled(path, train, test, reading), named)
    data = replace(data, is_given_split=bool(second))
    if options.unlabelled:
        data = with_unlabelled(data, Path(options.unlabelled))
    if not options.standardize:
        return data
    if reading.is_image:
        raise ValueError(f"{path}: `standardize` is for tables and series, not for images.")
    check_size(path, 2 * (data.X_train.size + data.X_test.size), reading.dtype)  # both are kept
    return data.standardised()


def _read(path: Path, options: ReadingOptions) -> list[Part]:
    """[all], or [train, test]."""
    files, further = [path], folders.lying_in(path, options.further_files)
    if path.is_dir():
        files = [] if options.labels else folders.split_files(path, but=further)
    if not files:
        sides = class_folders.find_samples(path, options, but=further)
        # Of a table's keys, only `ignore` applies to a recording.
        known = format_of(next(iter(sides[0])))
        _check_keys(
            path, options, known._replace(keys=known.keys - {"label", "samples", "variables"})
        )
        return [class_folders.read_samples(path, side, options) for side in sides]
    known = format_of(files[0])
    if not known.labelled:
        raise ValueError(f"{path} is one sample. Give a folder, with a folder for each class.")
    _check_keys(path, options, known)
    parts = [part for file in files for part in known.labelled(file, options)]
    if len({part.groups is None for part in parts}) > 1:
        raise ValueError(f"{path}: groups must be given for both training and test samples.")
    if len(parts) > 2:
        raise ValueError(f"{path}: {files[0].name} or {files[1].name} is split once more.")
    if len(files) == 1:
        return parts
    return [replace(part, names=[f"{part.source.name} {n}" for n in part.names]) for part in parts]


def _check_keys(path: Path, options: ReadingOptions, known: Format) -> None:
    allowed = {"kind", "standardize", "unlabelled", *known.keys, *["label"] * bool(options.labels)}
    for key in sorted(options.reader_options.keys() - allowed):
        raise ValueError(f"{path}: the key `{key}` does not apply to this kind of source.")


def _with_classes(path: Path, parts: list[Part]) -> list[Part]:
    """With labels that are checked, and spelled alike in both parts."""
    labels = []
    for part in parts:
        check_array(part.source, part.samples, part.key)
        if part.labels is None:
            raise ValueError(f"{part.source} has no labels.")
        labels.append(checked_labels(part.source, part.labels, len(part.samples), part.key))
    # Two folders are two classes, whatever their names.
    is_foldered = parts[0].one_per_file and parts[0].names[0].split("/")[-2:-1] == [labels[0][0]]
    if all(y.dtype.kind == "U" for y in labels) and not is_foldered:
        try:
            labels = np.split(one_spelling(np.concatenate(labels)), [len(labels[0])])[: len(parts)]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return [
        replace(part, labels=y, groups=_checked_groups(part))
        for part, y in zip(parts, labels, strict=True)
    ]


def _checked_groups(part: Part) -> np.ndarray | None:
    if part.groups is None:
        return None
    groups = checked_labels(part.source, part.groups, len(part.samples), part.key, "groups")
    return np.array(list(map(class_name, groups)))


def _rows(part: Part, options: ReadingOptions) -> tuple[np.ndarray, Reading]:
    """The samples as flat rows, and their form."""
    source, X, channels_first = part.source, part.samples, False
    kind = options.kind or part.kind
    if part.kind not in (None, kind):
        raise ValueError(f"{source}: `kind: {kind}` does not fit these files.")
    if (X.ndim > 2 and part.kind != "image") or (kind == "image" and X.ndim == 2):
        if (options.resize or options.colour) and min(X.shape[1:3]) > 1 and X.ndim > 2:
            kind = kind or "image"
        try:
            layout = find_layout(X.shape[1:], kind)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None
        X, kind, channels_first = layout.arrange(X), layout.kind, layout.channels_first
        if X.shape[3] == 1:
            X = X[:, 0, :, 0] if kind == "series" else X[..., 0]
    check_values(source, X, part.names, kind == "series")
    if kind == "image":
        X = adjusted(source, X, tuple(options.resize) if options.resize else None, options.colour)
    elif options.resize:
        raise ValueError(f"{source}: `resize` needs images, and these are series or flat rows.")
    reading = Reading(
        X.shape[1:],
        [],
        resizes=bool(options.resize),
        columns=part.columns,
        precise=needs_float64(X),
        kind=kind,
        channels=part.channels,
        channels_first=channels_first,
        rate=part.rate,
        one_per_file=part.one_per_file,
        by_column=part.by_column,
        variables=tuple(name for key in ("X_test", "X") if (name := options.variables.get(key))),
        skipped=part.skipped,
    )
    return X.reshape(len(X), -1).astype(reading.dtype, copy=False), reading


def _labelled(part: Part, rows: np.ndarray) -> Labelled:
    assert part.labels is not None
    return Labelled(rows, part.labels, np.array(part.names))


def _scale(train: Labelled, part: Part) -> Scale:
    """Counts are those of the files, from before any resizing."""
    step, depth = counting(part.samples)
    if part.depths is not None and not step:  # masks of black and white count as 0 and 1
        depth = part.depths.max()
        step = 1 / depth if depth > 1 and (part.depths == depth).all() else 0
    return Scale.of(train.X, train.y)._replace(step=float(step), depth=float(depth))


def _in_order_of(train: Part, test: Part) -> Part:
    if not (train.columns and test.columns):
        return test
    if len(test.columns) > len(train.columns):
        raise ValueError(f"{test.source} has more columns than {train.source}.")
    try:
        return replace(test, samples=test.samples[:, places_of(train.columns, test.columns)])
    except ValueError as error:
        raise ValueError(f"{test.source}: {error}") from None


def _of_one_length(
    path: Path, train: Labelled, test: Labelled, reading: Reading
) -> tuple[Labelled, Labelled, Reading]:
    """Padded to the longest series."""
    n_channels = reading.n_channels
    parts = (part.X.reshape(len(part.X), 1, -1, n_channels) for part in (train, test))
    length = len(reading.columns) or max(int(series_lengths(X).max()) for X in parts)
    width = length * n_channels
    check_size(path, (len(train.X) + len(test.X)) * width, reading.dtype)
    if reading.columns and test.X.shape[1] > width:
        raise ValueError(f"{path}: the test samples have more columns than the training samples.")
    train, test = (part._replace(X=padded(part.X[:, :width], width)) for part in (train, test))
    return (
        train,
        test,
        replace(reading, shape=(1, length, n_channels) if n_channels > 1 else (length,)),
    )
