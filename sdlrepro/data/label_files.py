"""Labels in a column, or in a file of their own, where they are matched by name or by order."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from sdlrepro._base.files import read_npy
from sdlrepro.data.names import LABEL_NAMES, meaning
from sdlrepro.data.numerals import MISSING, is_number
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.sheets import Sheet, read_sheet

log = logging.getLogger(__name__)

NO_LABEL = ("", "#N/A", "NaN", "nan")


def labels_in(
    sheet: Sheet, place: int, what: str = "label", series: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """One for each row, or else for each of the `series`, which lists its rows."""
    cells = sheet.cells[:, place].tolist()
    labels = np.array([unicodedata.normalize("NFC", x).replace("\u00a0", " ") for x in cells])
    if (is_missing := np.isin(labels, NO_LABEL)).any():
        raise ValueError(f"{sheet.where(is_missing.argmax(), place)}: the {what} is missing.")
    for word in sorted(set(cells).intersection(MISSING)):
        log.warning(
            "%s: %s is taken for a %s, and not for a missing one.", sheet.source, word, what
        )
    for rows in series:
        if (differs := labels[rows] != labels[rows[0]]).any():
            where = sheet.where(rows[differs.argmax()], place)
            raise ValueError(f"{where}: the {what} changes within the series of one id.")
    return labels[[rows[0] for rows in series]] if series else labels


def labels_of_files(options: ReadingOptions, files: Sequence[str]) -> list[str | None]:
    """The label of each relative path, if it is listed: whole, by its name or by its stem."""
    sheet, paths = _sheet(options), list(map(PurePosixPath, files))
    # The list may begin its paths higher up or lower down than the source does.
    spellings = [
        [_name("/".join(path.parts[-depth:])) for path in some]
        for depth in range(max(len(path.parts) for path in paths), 0, -1)
        for some in (paths, [path.with_suffix("") for path in paths])
    ]
    if not (found := _by_name(sheet, spellings, options)):
        raise ValueError(f"{sheet.source}: no column names the files, such as {files[0]}.")
    return found


def labels_of_samples(
    options: ReadingOptions, n_samples: int, ids: Sequence[Sequence[str]] = ()
) -> np.ndarray:
    """`ids` are the columns of a table that may name its samples."""
    path = Path(options.labels or "")
    if path.suffix.lower() == ".npy":
        return read_npy(path)
    sheet, ids = _sheet(options), [list(map(_name, column)) for column in ids]
    numbers = [[re.sub(r"^0+(?=\d)|\.0+$", "", name) for name in column] for column in ids]
    if found := _by_name(sheet, ids + numbers, options):
        if None in found:
            raise ValueError(f"{path} has no label for sample number {found.index(None) + 1}.")
        return np.array(found)
    if len(sheet.cells) == 1:
        sheet = sheet.transposed()
    first, *rest = sheet.cells.tolist()
    if not sheet.header and len(rest) == n_samples and first not in rest:
        sheet = replace(sheet.take(slice(1, None)), header=first)
    if len(sheet.cells) != n_samples:
        raise ValueError(f"{path} has {len(sheet.cells):,} labels, for {n_samples:,} samples.")
    # A column without repeats names the samples. The order can be trusted only if it is sorted.
    columns = {place: sheet.column(place).tolist() for place in sheet.used}
    naming = [place for place, cells in columns.items() if len(set(cells)) == n_samples]
    place = _label_place(sheet, [n for n in sheet.used if n not in naming] or sheet.used, options)
    own = [column for column in ids if len(set(column)) == n_samples]
    for other in set(naming) - {place}:
        names = columns[other]
        is_counting = names in ([str(n + first) for n in range(n_samples)] for first in (0, 1))
        is_sorted = all(map(_is_sorted, own)) if is_counting else _is_sorted(names) and not ids
        if not is_sorted:
            raise ValueError(
                f"{sheet.where(0, other)}: these names are not the samples', or not in their "
                "order. Give the samples a column of the same names, or delete this column to "
                "match the labels by order alone."
            )
    return labels_in(sheet, place)


def check_features(options: ReadingOptions, table: Path, features: Sequence[str]) -> None:
    """A column that the labels' file has too names the samples, or gives their classes away."""
    if not options.labels or options.labels.lower().endswith(".npy"):
        return
    sheet = _sheet(options)
    listed = set(map(meaning, sheet.header or sheet.cells[0].tolist()))
    for name in features:
        if meaning(name) in listed and not is_number(name):
            raise ValueError(
                f"{table}: {name!r} is in {sheet.source} too. List it under the source's `ignore`: "
                "it is then no feature, and matches the labels if it names the samples."
            )


def group_column(options: ReadingOptions) -> ReadingOptions | None:
    """The options under which a file of labels gives its groups, if it has a column for them."""
    if not (options.groups and options.labels) or options.labels.lower().endswith(".npy"):
        return None
    grouping = options.model_copy(update={"label": options.groups})
    return grouping if _sheet(grouping).header else None


def _sheet(options: ReadingOptions) -> Sheet:
    sheet = read_sheet(Path(options.labels or "")).untitled().filled()
    names = {meaning(options.label)} if options.label else LABEL_NAMES
    first, *rest = sheet.cells.tolist()
    # A word that comes again below is a label.
    words = [name for n, name in enumerate(first) if all(row[n] != name for row in rest)]
    if not rest or not any(meaning(word) in names and not word.isdecimal() for word in words):
        return sheet
    is_short = sheet.widths[0] < sheet.widths[1:].min()  # R has no name for the rows' names
    return replace(sheet.take(slice(1, None)), header=["", *first[:-1]] if is_short else first)


def _by_name(
    sheet: Sheet, spellings: list[list[str]], options: ReadingOptions
) -> list[str | None] | None:
    """By the column that names most samples, in any of their `spellings` that tells them apart."""
    best: tuple[int, int, list[str], list[str]] = (0, 0, [], [])
    for place in sheet.used if len(sheet.used) > 1 else []:
        paths = [cell.replace("\\", "/").split("/") for cell in sheet.cells[:, place].tolist()]
        for ids in spellings:
            depth = 1 + max(name.count("/") for name in ids)
            listed = [_name("/".join(parts[-depth:])) for parts in paths]
            if (count := len(set(ids) & set(listed))) > best[0] and len(set(ids)) == len(ids):
                best = count, place, ids, listed
    count, place, ids, listed = best
    if 2 * count <= min(len(ids), len(listed)):
        return None
    is_known = np.isin(listed, ids)
    if (n_unused := np.count_nonzero(~is_known[not sheet.header :])) > 0:
        log.warning("%s: %d rows name no sample.", sheet.source, n_unused)
    others = [other for other in sheet.used if other != place]
    labels = labels_in(sheet.take(is_known), _label_place(sheet, others, options))
    found: dict[str, str] = {}
    for name, label in zip(np.array(listed)[is_known].tolist(), labels.tolist(), strict=True):
        if found.setdefault(name, label) != label:
            raise ValueError(f"{sheet.source} gives {name} two labels: {found[name]} and {label}.")
    return list(map(found.get, ids))


def _label_place(sheet: Sheet, places: list[int], options: ReadingOptions) -> int:
    if label := options.label:
        is_place = label.isdecimal() and int(label) - 1 in places
        return int(label) - 1 if is_place else sheet.places([label])[0]
    if sheet.header and len(places) > 1:
        places = [place for place in places if meaning(sheet.header[place]) in LABEL_NAMES]
    if len(places) != 1:
        raise ValueError(
            f"{sheet.source}: give the source a `label`: this file's column of classes."
        )
    return places[0]


def _name(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _is_sorted(names: Sequence[str]) -> bool:
    return list(names) == sorted(names, key=_natural_order)


def _natural_order(name: str) -> list:
    """s2 comes before s10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]
