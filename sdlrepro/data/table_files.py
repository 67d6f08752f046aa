"""Text files of samples: with labels for training, or new ones for a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.columns import (
    holds_recordings,
    recordings_in,
    row_labels,
    rows_in,
    series_by_id,
)
from sdlrepro.data.headers import headed
from sdlrepro.data.label_files import check_features, group_column, labels_in, labels_of_samples
from sdlrepro.data.names import are_positions, holds_all
from sdlrepro.data.numerals import is_number, parse
from sdlrepro.data.options import Keys, ReadingOptions
from sdlrepro.data.schema import Schema
from sdlrepro.data.sheets import Sheet, read_sheet
from sdlrepro.data.times import is_time

_MOST_UNNAMED = 16  # channels in a file that has more columns than rows, and no header


def read_labelled(path: Path, options: ReadingOptions) -> list[Collection]:
    """Each row is a sample, or a step of the series that its id names."""
    label, listed = None if options.labels else options.label, group_column(options)
    group = None if listed else options.groups
    sheet = _headed(path, options, [label, group, *options.ignore]).filled()
    if is_archive := _is_archive(sheet) and not options.labels:
        label, options = label or "1", options.model_copy(update={"time": False, "kind": "series"})
    if label is None and not options.labels:
        raise ValueError(
            f"{path}: give the source a `label`: the name or number of the column of classes. "
            "If the classes are in another file, name that as `labels`."
        )
    # Whoever counts from 0 can mean only the first column by it, unless there are further numbers.
    if label == "0" and sheet.find(label) is None and not (options.ignore or group):
        label = "1"
    if options.groups is None and not holds_all(["groups"], [label, *options.ignore]):
        group = "groups" if holds_all(["groups"], sheet.header) else None  # as in an .npz
    claimed = [None if name is None else sheet.place(name) for name in (label, group)]
    naming = [*row_labels(sheet), *map(sheet.place, options.ignore)]
    if by_id := series_by_id(sheet, options, None, claimed):
        parts, ids = recordings_in(sheet, options, None, by_id, claimed), [list(by_id)]
    else:
        parts = [rows_in(sheet, options, None, claimed, options.kind == "series")]
        parts = [_as_series(parts[0])] if is_archive else parts
        ids = [sheet.column(place).tolist() for place in naming]
        check_features(options, path, parts[0].columns)

    def by_part(place: int | None, file: ReadingOptions | None, what: str) -> Sequence:
        if place is not None:
            return np.split(labels_in(sheet, place, what, list(by_id.values())), len(parts))
        if file:
            return np.split(labels_of_samples(file, sum(map(len, parts)), ids), len(parts))
        return [None] * len(parts)

    names = (
        (label, group) if not sheet.header else (n if n is None else sheet.name(n) for n in claimed)
    )
    others = tuple(name for name in names if name is not None)
    labels, groups = by_part(claimed[0], options, "label"), by_part(claimed[1], listed, "group")
    return [
        replace(part, targets=y, groups=own, other_columns=others)
        for part, y, own in zip(parts, labels, groups, strict=True)
    ]


def read_recording(path: Path, keys: Keys, schema: Schema | None) -> Collection:
    sheet = _headed_for(path, keys, schema) if schema else _headed(path, keys)
    if len(sheet.cells) == 1 and not sheet.header:  # a series in one line
        sheet = sheet.transposed()
    n_rows, width = sheet.cells.shape
    if not sheet.header and width > max(n_rows, _MOST_UNNAMED):
        raise ValueError(
            f"{path} has {n_rows} rows of {width} values. A recording needs a row for each step in "
            "time, and a column for each channel."
        )
    return recordings_in(_steps(sheet, keys), keys, schema)[0]


def read_new(path: Path, keys: Keys, schema: Schema) -> list[Collection]:
    sheet = _headed_for(path, keys, schema)
    is_series = schema.kind == "series"
    if is_archive := _is_archive(sheet) and (is_series or len(sheet.used) > schema.n_features):
        keys = keys.model_copy(update={"ignore": ["1"]})
    elif holds_recordings(sheet, keys, schema):
        by_id = series_by_id(sheet.filled(), keys, schema)
        return recordings_in(sheet.filled() if by_id else _steps(sheet, keys), keys, schema, by_id)
    rows = rows_in(sheet.filled(), keys, schema)
    if sheet.header and not schema.columns:
        axis = parse(np.array([list(filter(is_number, sheet.header))]), sheet.separator)[0]
        if len(axis) == rows.samples.shape[1] > 1 and (np.diff(axis) < 0).all():
            raise ValueError(
                f"{path}: the header falls from {axis[0]:g} to {axis[-1]:g}, and the model does "
                "not know which way its training data ran. If they rose, reverse the columns; if "
                "they fell too, delete the header."
            )
    rows = replace(rows, ids=np.strings.add(f"{sheet.source} ", rows.ids))
    return [_as_series(rows) if is_archive and is_series else rows]


def _headed(path: Path, keys: Keys, names: Sequence[str | None] = ()) -> Sheet:
    """The header is known by the names in the keys, and by `names`."""
    given = [*names, keys.time, keys.id, *keys.channels]
    sheet = read_sheet(path, keys.header or 1)
    sheet = sheet.transposed() if keys.samples == "columns" else sheet
    return headed(sheet, keys, [name for name in given if name and not is_number(name)])


def _headed_for(path: Path, keys: Keys, schema: Schema) -> Sheet:
    """The model's names may show that a table begins elsewhere than in training, or is turned."""
    names = schema.columns or schema.channels
    layouts = [(keys.header, keys.samples)]
    if names and keys.header and "header" not in keys.stated:
        layouts.append((None, keys.samples))
    header, _ = usual = layouts[-1]
    if schema.columns and not are_positions(names) and "samples" not in keys.stated:
        layouts.append((header, "rows" if keys.samples == "columns" else "columns"))

    def read(header: int | None, samples: str | None) -> Sheet:
        sheet = read_sheet(path, header or 1)
        sheet = sheet.transposed() if samples == "columns" else sheet
        return headed(sheet, keys.model_copy(update={"header": header}), names)

    for layout in layouts if len(layouts) > 1 else ():
        with suppress(ValueError):
            if holds_all(names, (sheet := read(*layout)).header):
                return sheet
    return read(*usual)


def _steps(sheet: Sheet, keys: Keys) -> Sheet:
    """A line with nothing but separators is a step without values, unless there are times.

    With one column that is an empty line, unless the file has one after every row.
    """
    filled, widths = sheet.filled(), sheet.widths
    if filled is sheet or keys.time or sheet.index or any(is_time(filled, n) for n in sheet.used):
        return filled
    return sheet.take(
        (widths > 0) | (widths.max() == 1 and widths[1::2].any() and widths[::2].any())
    )


def _is_archive(sheet: Sheet) -> bool:
    """The UCR archive's files have no header, and a label before each series."""
    return Path(sheet.source).stem.endswith(("_TRAIN", "_TEST")) and not sheet.header


def _as_series(rows: Collection) -> Collection:
    return replace(rows, samples=rows.samples[..., None], kind="series")
