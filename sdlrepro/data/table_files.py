"""Text files of samples: with labels for training, or new ones for a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.columns import Columns
from sdlrepro.data.headers import read_table
from sdlrepro.data.label_files import check_features, group_column, labels_in, labels_of_samples
from sdlrepro.data.names import are_positions, holds_all
from sdlrepro.data.numerals import is_number, parse
from sdlrepro.data.options import Keys, ReadingOptions
from sdlrepro.data.schema import Schema
from sdlrepro.data.sheets import Sheet
from sdlrepro.data.targets import with_numbers

_MOST_UNNAMED = 16  # channels in a file that has more columns than rows, and no header


def read_labelled(path: Path, options: ReadingOptions) -> list[Collection]:
    """Each row is a sample, or a step of the series that its id names."""
    label, listed = None if options.labels else options.label, group_column(options)
    group = None if listed else options.groups
    sheet = read_table(path, options, _named_by(options, label, group, *options.ignore))
    if is_archive := _is_archive(sheet) and not options.labels:
        label, options = label or "1", options.model_copy(update={"time": False, "kind": "series"})
    if label is None and not options.labels:
        raise ValueError(
            f"{path}: give the source a `label`: the name or number of the column of labels. "
            "If the labels are in another file, name that as `labels`."
        )
    # Whoever counts from 0 can mean only the first column by it, unless there are further numbers.
    if label == "0" and sheet.find(label) is None and not (options.ignore or group):
        label = "1"
    if options.groups is None and not holds_all(["groups"], [label, *options.ignore]):
        group = "groups" if holds_all(["groups"], sheet.header) else None  # as in an .npz
    claimed = [None if name is None else sheet.place(name) for name in (label, group)]
    columns = Columns(sheet, options, None, claimed)
    parts, by_id = columns.samples(options.kind == "series"), columns.by_id
    naming = [columns.id, *sheet.index, *map(sheet.place, options.ignore)]
    ids = [list(by_id)] if by_id else [sheet.column(n).tolist() for n in naming if n is not None]
    check_features(options, path, parts[0].columns)

    def by_part(place: int | None, file: ReadingOptions | None, what: str) -> Sequence:
        if place is not None:
            return np.split(labels_in(sheet, place, what, list(by_id.values())), len(parts))
        if file:
            return np.split(labels_of_samples(file, sum(map(len, parts)), ids), len(parts))
        return [None] * len(parts)

    others = [sheet.name(sheet.place(x)) if sheet.header else x for x in (label, group) if x]
    labels, groups = by_part(claimed[0], options, "label"), by_part(claimed[1], listed, "group")
    parts = [
        replace(_as_series(part) if is_archive else part, targets=y, groups=own, others=others)
        for part, y, own in zip(parts, labels, groups, strict=True)
    ]
    if options.task == "regression" and label:
        return [with_numbers(part, sheet.separator, sheet.cells[0].tolist()) for part in parts]
    return parts


def read_recording(path: Path, keys: Keys, schema: Schema | None) -> Collection:
    sheet = _read_for(path, keys, schema) if schema else read_table(path, keys, _named_by(keys))
    if len(sheet.cells) == 1 and not sheet.header:  # a series in one line
        sheet = sheet.transposed()
    n_rows, width = sheet.cells.shape
    if not sheet.header and width > max(n_rows, _MOST_UNNAMED):
        raise ValueError(
            f"{path} has {n_rows} rows of {width} values. A recording needs a row for each step in "
            "time, and a column for each channel."
        )
    return Columns(sheet, keys, schema, is_one=True).recordings({})[0]


def read_new(path: Path, keys: Keys, schema: Schema) -> list[Collection]:
    sheet, is_series = _read_for(path, keys, schema), schema.kind == "series"
    if is_archive := _is_archive(sheet) and (is_series or len(sheet.used) > schema.n_features):
        keys = keys.model_copy(update={"ignore": ["1"]})
    if not (parts := Columns(sheet, keys, schema).samples())[0].are_rows:
        return parts
    rows = replace(parts[0], ids=np.strings.add(f"{sheet.source} ", parts[0].ids))
    axis = parse(np.array([list(filter(is_number, sheet.header or ()))]), sheet.separator)[0]
    if not schema.columns and len(axis) == rows.samples.shape[1] > 1 and (np.diff(axis) < 0).all():
        raise ValueError(
            f"{path}: the header falls from {axis[0]:g} to {axis[-1]:g}, and the model does not "
            "know which way its training data ran. If they rose, reverse the columns; if they "
            "fell too, delete the header."
        )
    return [_as_series(rows) if is_archive and is_series else rows]


def _named_by(keys: Keys, *more: str | None) -> list[str]:
    return [x for x in (keys.time, keys.id, *keys.channels, *more) if x and not is_number(x)]


def _read_for(path: Path, keys: Keys, schema: Schema) -> Sheet:
    """The model's names may show that a table begins elsewhere than in training, or is turned."""
    names = schema.columns or schema.channels
    usual = keys.model_copy(update={"header": None} if names and keys.header else {})
    usual = usual.model_copy(update=keys.stated)
    turned = usual.model_copy(
        update={"samples": "rows" if keys.samples == "columns" else "columns"}
    )
    may_turn = schema.columns and not are_positions(names) and "samples" not in keys.stated
    for layout in [keys] * (keys.header != usual.header) + [usual, turned] * bool(may_turn):
        with suppress(ValueError):
            if holds_all(names, (sheet := read_table(path, layout, names)).header):
                return sheet
    return read_table(path, usual, names)


def _is_archive(sheet: Sheet) -> bool:
    """The UCR archive's files have no header, and a label before each series."""
    return Path(sheet.source).stem.endswith(("_TRAIN", "_TEST")) and not sheet.header


def _as_series(rows: Collection) -> Collection:
    return replace(rows, samples=rows.samples[..., None], kind="series")
