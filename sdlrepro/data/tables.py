"""Tables with a row, or a column, for each sample."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sdlrepro.data.headers import OLD_INDEX, ROW_NAMES, headed
from sdlrepro.data.label_files import check_features, group_column, labels_in, labels_of_samples
from sdlrepro.data.layout import FEW_CHANNELS
from sdlrepro.data.names import LABEL_NAMES, meaning
from sdlrepro.data.numerals import MISSING, is_number, parse
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.recordings import recording_in
from sdlrepro.data.sheets import Sheet, read_sheet
from sdlrepro.data.singles import gathered


def read_labelled(path: Path, options: ReadingOptions) -> list[Part]:
    """Every column but the label and those to ignore is a feature."""
    label, kind = None if options.labels else options.label, options.kind
    listed = group_column(options)
    group = None if listed else options.groups
    given = [name for name in (label, group, *options.ignore) if name is not None]
    sheet = read_sheet(path)
    sheet = sheet.transposed() if options.samples == "columns" else sheet
    sheet = headed(sheet, [name for name in given if name and not is_number(name)]).filled()
    if _is_ucr(sheet) and not options.labels:
        label, kind = label or "1", "series"
    if label is None and not options.labels:
        raise ValueError(
            f"{path}: give the source a `label`: the name or number of the column of classes. "
            "If the classes are in another file, name that as `labels`."
        )
    # Whoever counts from 0 can mean only the first column by it, unless there are further numbers.
    place = None if label is None else _place(sheet, label, from_0=not (options.ignore or group))
    others = [*_naming(sheet), *(_place(sheet, name) for name in options.ignore)]
    unclaimed = (name for n, name in enumerate(sheet.header or ()) if n not in (place, *others))
    if options.groups is None:  # as in an .npz, this name needs no key
        group = next((name for name in unclaimed if meaning(name) == "groups"), None)
    if group is not None:
        others.append(_place(sheet, group))
    places = _features(sheet, [place, *others], kind == "series")
    columns = tuple(sheet.header[place] for place in places) if sheet.header else ()
    for number, name in zip(places, columns, strict=False):
        if meaning(name) in ("", OLD_INDEX):
            raise ValueError(
                f"{path}: column {number + 1} has no name. If it only numbers the rows, give the "
                f'source `ignore: ["{name}"]`.'
            )
    sheet.places(columns)  # each name must stand once
    check_features(options, path, columns)
    samples = sheet.numbers(places, kind == "series")
    ids = [sheet.cells[:, other].tolist() for other in others]
    labels = (
        labels_of_samples(options, len(samples), ids) if place is None else labels_in(sheet, place)
    )
    groups = None if group is None else labels_in(sheet, others[-1], "group")
    part = Part(
        path,
        samples,
        _names(sheet),
        labels,
        labels_of_samples(listed, len(samples), ids) if listed else groups,
        kind,
        columns=columns,
        by_column=sheet.is_transposed,
        skipped=() if sheet.header else tuple(sorted(n for n in {place, *others} if n is not None)),
    )
    return [part]


def read_new(path: Path, reading: Reading) -> Part:
    """Samples to classify, or the one recording that the file holds."""
    whole = read_sheet(path)
    if reading.columns:
        return _by_names(whole, reading)
    if not reading.is_image and _is_recording(whole, reading):
        return gathered([path], [recording_in(whole, channels=reading.channels)])
    # Where the shape leaves no doubt, it counts for more than how the training file lay.
    n_rows, width = whole.cells.shape
    is_by_row = width == reading.n_features and n_rows not in (width, width + 1)
    is_by_column = reading.by_column and (reading.is_series or not is_by_row)
    sheet = headed(whole.transposed() if is_by_column else whole).filled()
    return _part(sheet, _in_order(sheet, reading), reading)


def _by_names(whole: Sheet, reading: Reading) -> Part:
    """The names may also show that the table lies the other way from training's."""
    names, faults = reading.columns, list[ValueError]()
    for is_transposed in (reading.by_column, not reading.by_column):
        try:
            sheet = headed(whole.transposed() if is_transposed else whole, names).filled()
            if sheet.header:
                places = sheet.places(_steps(names, sheet.header) if reading.is_series else names)
            elif not faults and _are_in_order(sheet, names):
                places = sheet.used
            else:
                raise ValueError(
                    f"{whole.path} has no header with the names {', '.join(names):.200}"
                )
        except ValueError as fault:
            faults.append(fault)
            continue
        # Names that count up may be found among the numbers of the rows.
        if not (faults and names[:2] in [("0", "1"), ("1", "2")]):
            return _part(sheet, places, reading)
    raise faults[0]


def _steps(names: Sequence[str], header: list[str]) -> Sequence[str]:
    """Names that count steps, such as t0, t1 …, are continued or cut to a new table's length."""
    if not (found := re.fullmatch(r"(\D*)([01])", names[0])):
        return names

    def counting(n: int) -> list[str]:
        return [f"{found[1]}{step + int(found[2])}" for step in range(n)]

    present = set(map(meaning, header)) & set(map(meaning, counting(len(header))))
    return counting(len(present)) if present and counting(len(names)) == list(names) else names


def _are_in_order(sheet: Sheet, names: Sequence[str]) -> bool:
    """Whether bare numbers fit a model of wavelengths, and lack those as their first column."""
    has_axis = set(map(meaning, names)) <= set(map(meaning, sheet.cells[:, 0].tolist()))
    return all(map(is_number, names)) and len(sheet.used) == len(names) and not has_axis


def _part(sheet: Sheet, places: list[int], reading: Reading) -> Part:
    names = [f"{sheet.path} {name}" for name in _names(sheet)]
    return Part(sheet.path, sheet.numbers(places, reading.is_series), names)


def _is_recording(sheet: Sheet, reading: Reading) -> bool:
    """Whether the rows are steps in time, and not samples."""
    (n_rows, width), n_values = sheet.cells.shape, reading.n_features
    if reading.by_column or _is_ucr(sheet) or 0 <= width - n_values <= len(reading.skipped) + 1:
        return reading.one_per_file and n_rows >= n_values > width - 2
    if reading.one_per_file or reading.n_channels > 1:
        return n_rows > width or width <= reading.n_channels + FEW_CHANNELS
    is_long_enough = reading.is_series or n_values <= n_rows < 2 * n_values
    return width < min(n_values, FEW_CHANNELS) and is_long_enough


def _in_order(sheet: Sheet, reading: Reading) -> list[int]:
    """The features' columns, for a model that knows no names for them."""
    skipped = _naming(sheet)
    if header := sheet.header:
        skipped += [n for n, name in enumerate(header) if meaning(name) in {"", *LABEL_NAMES}]
    elif _is_ucr(sheet) and (reading.is_series or len(sheet.used) > reading.n_features):
        skipped = [0]
    elif len(sheet.used) == reading.n_features + len(reading.skipped):
        skipped = list(reading.skipped)
    places = _features(sheet, skipped, reading.is_series)
    # Series may have any length, but a column or two more are likely to be something else.
    n_more = len(places) - reading.n_features
    is_padded = bool(set(sheet.cells[:, places[-1]].tolist()) & set(MISSING))
    if n_more and (not reading.is_series or (0 < n_more <= 2 and not is_padded)):
        raise ValueError(
            f"{sheet.path} has {len(places)} columns, but the model takes {reading.n_features}, "
            f"beside any that is unnamed or named {', '.join(sorted(LABEL_NAMES))}."
        )
    if reading.is_series and not skipped and n_more:
        classes = set(map(meaning, reading.classes))
        for place in (places[0], places[-1]):
            if set(map(meaning, sheet.cells[:, place].tolist())) <= classes:
                raise ValueError(
                    f"{sheet.where(0, place)}: this column may hold labels or values. Add a "
                    "header, in which any column of labels is named `label`."
                )
    if header and len(places) > 1:
        axis = parse(np.array([[header[place] for place in places]]), sheet.separator)[0]
        if np.isfinite(axis).all() and (np.diff(axis) < 0).all():
            raise ValueError(
                f"{sheet.path}: the header falls from {axis[0]:g} to {axis[-1]:g}, and the model "
                "does not know which way its training data ran. If they rose, reverse the "
                "columns; if they fell too, delete the header."
            )
    return places


def _place(sheet: Sheet, name: str, from_0: bool = False) -> int:
    """A column by its name, or else by its number: 1 is the first, and −1 the last."""
    is_named = meaning(name) in map(meaning, sheet.header or [])
    if re.fullmatch(r"-?\d+", name) and not is_named:
        number, width = int(name) or int(from_0), sheet.used[-1] + 1
        if not 1 <= abs(number) <= width:
            raise ValueError(f"{sheet.path} has no column {name}: they count from 1 to {width}.")
        return number - 1 if number > 0 else width + number
    if not sheet.header:
        raise ValueError(
            f"{sheet.path}: no column is named {name!r}, as row {sheet.rows[0]} holds data and is "
            "no header. Give the column's number, counting from 1."
        )
    if not name:  # empty columns have no name either
        return next((n for n in sheet.used if not sheet.header[n]), -1)
    return sheet.places([name])[0]


def _features(sheet: Sheet, skipped: Sequence[int | None], is_series: bool) -> list[int]:
    if not (places := [place for place in sheet.used if place not in skipped]):
        raise ValueError(f"{sheet.path} has no column of features.")
    if is_series and not sheet.header:  # an empty column is then a gap
        return [place for place in range(places[0], places[-1] + 1) if place not in skipped]
    return places


def _naming(sheet: Sheet) -> list[int]:
    """The first column, if it is known to name the samples."""
    if not sheet.is_transposed:
        return [0] if sheet.header and sheet.header[0] == ROW_NAMES else []
    firsts = sheet.header[:1] if sheet.header else sheet.cells[:, 0].tolist()
    return [] if any(is_number(cell) or cell in MISSING[1:] for cell in firsts) else [0]


def _names(sheet: Sheet) -> list[str]:
    if not _naming(sheet):
        return sheet.row_names
    ids = sheet.cells[:, 0].tolist()
    return [f"{place} ({name})" for place, name in zip(sheet.row_names, ids, strict=True)]


def _is_ucr(sheet: Sheet) -> bool:
    """The UCR archive's files have no header, and a label before each series."""
    return sheet.path.stem.endswith(("_TRAIN", "_TEST")) and not sheet.header
