"""What a table's columns are: channels of recordings, or features of samples that are its rows.

A file and a DataFrame take the same path. In training there is no schema yet.
"""

import re
from collections.abc import Collection as Container
from collections.abc import Sequence

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.forms import refuse_clocks
from sdlrepro.data.names import LABEL_NAMES, are_positions, holds_all, meaning
from sdlrepro.data.numerals import MISSING, is_number
from sdlrepro.data.options import Keys
from sdlrepro.data.schema import Schema
from sdlrepro.data.tables import Table
from sdlrepro.data.times import is_time, on_grid, read_times

_MOSTLY = 0.9  # a clock may step back now and then
_FEWEST_ROWS = 12  # fewer samples may be in order by chance


def holds_recordings(table: Table, keys: Keys, schema: Schema) -> bool:
    """Whether the rows of a new table are steps in time, and not samples."""
    if holds_all(schema.columns, table.header) or table.is_transposed or schema.kind == "image":
        return False
    if holds_all(schema.channels, table.header) and not are_positions(schema.channels):
        return True
    places = set(_free(table, keys, schema)) - set(row_labels(table))
    width = sum(not is_time(table, place) for place in places)
    # A recording is about as wide as it has channels, and a row as a series is long.
    is_narrow = schema.n_channels > 1 or width == 1 or (schema.kind and width**2 <= schema.shape[0])
    return bool(is_narrow) and width < schema.n_features


def series_by_id(
    table: Table, keys: Keys, schema: Schema | None = None, claimed: Container[int | None] = ()
) -> dict[str, np.ndarray]:
    """The rows of each series, if the table has a row for each step of several."""
    free, stated = _free(table, keys, schema), _keyed(table, keys, schema, "id")
    if (place := _id_place(table, keys, schema)) is None or place not in (stated, *free):
        return {}
    ids = table.column(place).astype(np.dtypes.StringDType())
    names, firsts, codes = np.unique(ids, return_index=True, return_inverse=True)
    if stated is None and (len(names) == len(ids) or (schema and "id" in schema.channels)):
        return {}
    if stated is None and not (schema or keys.time or any(is_time(table, n) for n in free)):
        if place in claimed:
            return {}
        raise ValueError(
            f"{table.source}: several rows have one id. "
            + keys.advice(
                ("id", table.name(place), "if they are the steps of one series"),
                ("ignore", [table.name(place)], "if each is a sample"),
            )
        )
    if "" in names:
        raise ValueError(f"{table.where(firsts[0], place)}: the id is missing.")
    rows = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {names[number]: rows[number] for number in np.argsort(firsts)}


def recordings_in(
    table: Table,
    keys: Keys,
    schema: Schema | None = None,
    by_id: dict[str, np.ndarray] | None = None,
    claimed: Container[int | None] = (),
) -> list[Collection]:
    """Rows are steps in time, and columns channels. `claimed` columns hold labels or groups."""
    skipped = {*claimed, _id_place(table, keys, schema) if by_id else None}
    free = [place for place in _free(table, keys, schema) if place not in skipped]
    named = _channels(table, keys, schema)
    clocks = [] if keys.time is False else [n for n in free if n not in named and is_time(table, n)]
    stated = _keyed(table, keys, schema, "time")
    places = named or [n for n in free if n not in (*clocks, stated, *table.index)]
    if not places:
        raise ValueError(f"{table.source} has no column of values.")
    # In training, a column of classes would give the answer away. y is more often a direction.
    for place in places if not named else ():
        if meaning(table.name(place)) in LABEL_NAMES - {"y"}:
            others = [table.name(other) for other in places if other != place]
            raise ValueError(
                f"{table.source}: the column {table.name(place)!r} would be taken for a channel. "
                + keys.advice(("channels", others, "to leave it out"))
            )
    for place in {table.used[0], *table.index} - {*places, *clocks, stated, *skipped}:
        _refuse_total(table, place)
    values, names = table.numbers(places, keys), tuple(map(table.name, places))
    if not (is_named := bool(table.header) and len(set(names)) == len(names)):
        names = tuple(str(place + 1) for place in places)
    clocks = clocks if stated is None else [stated]
    times = read_times(table, clocks, keys) if clocks else None
    is_settled = named or keys.time is False or len(places) == 1 or (schema and not table.header)
    recordings = []
    for name, rows in (by_id or {"": np.arange(len(values))}).items():
        steps, rate = (
            on_grid(table, times, rows, values[rows], keys) if times else (values[rows], None)
        )
        source = f"{table.source} id {name}" if by_id else table.source
        recordings.append(
            Collection(
                steps[None],
                np.array([source]),
                source,
                "series",
                # Numbers in `channels` have been used, and must not be used again by `conform`.
                channels=names if is_named or named else (),
                rate=rate,
                trends={} if is_settled else dict(zip(names, _trends(values[rows]), strict=True)),
            )
        )
    if schema:
        refuse_clocks(recordings, keys)
    return recordings


def rows_in(
    table: Table,
    keys: Keys,
    schema: Schema | None = None,
    claimed: Container[int | None] = (),
    are_series: bool = True,
) -> Collection:
    """Each row is a sample. Every column that is nothing else is a feature."""
    are_series = schema.kind == "series" if schema else are_series
    naming = row_labels(table)
    places = [n for n in _free(table, keys, schema) if n not in (*claimed, *naming)]
    if schema:
        places = _known_features(table, places, keys, schema)
    elif keys.channels:
        places = list(map(table.place, keys.channels))
    if not places:
        raise ValueError(f"{table.source} has no column of features.")
    if are_series and not (table.header or keys.channels):  # an empty column is then a gap
        places = sorted({*places, *set(range(places[0], places[-1])) - set(table.used)})
    columns = tuple(map(table.name, places)) if table.header and not schema else ()
    if not (schema or keys.channels or keys.time is False):
        _refuse_times(table, places, keys)
    table.places(columns)  # each name must stand once
    names = table.row_names
    for place in naming[:1] if table.is_transposed else ():
        names = [f"{row} ({name})" for row, name in zip(names, table.column(place), strict=True)]
    values = table.numbers(places, keys, may_be_missing=are_series or bool(schema and schema.kind))
    return Collection(values, np.array(names), table.source, columns=columns, are_rows=True)


def row_labels(table: Table) -> list[int]:
    """The columns that name the samples."""
    has_names = table.is_transposed and not (table.holds_numbers(0) and is_number(table.name(0)))
    plain = table.find("id")
    return [0] * has_names + table.index + ([] if plain is None else [plain])


def _id_place(table: Table, keys: Keys, schema: Schema | None) -> int | None:
    return table.find("id") if (stated := _keyed(table, keys, schema, "id")) is None else stated


def _keyed(table: Table, keys: Keys, schema: Schema | None, key: str) -> int | None:
    """The column that a key names. A new table need not have one that is only remembered."""
    if not isinstance(name := getattr(keys, key), str):
        return None
    if not schema or key in keys.stated:
        return table.place(name)
    return table.find(name) if _may_have(table, schema, name) else None


def _free(table: Table, keys: Keys, schema: Schema | None) -> list[int]:
    """The columns that `ignore` leaves."""
    is_stated = not schema or "ignore" in keys.stated
    ignored = {table.find(x) for x in keys.ignore if is_stated or _may_have(table, schema, x)}
    return [place for place in table.used if place not in ignored]


def _may_have(table: Table, schema: Schema | None, name: str) -> bool:
    """Whether a column that a model remembers can be in this table: a number needs its layout."""
    if not schema or not is_number(name):
        return True
    is_alike = bool(table.header) == bool(schema.columns or schema.channels)
    return is_alike and len(table.used) not in (schema.n_features, schema.n_channels)


def _channels(table: Table, keys: Keys, schema: Schema | None) -> list[int]:
    """The columns that the user or the model calls channels, if the table has them."""
    are_numbers = all(map(str.isdecimal, keys.channels))
    if keys.channels and (not schema or "channels" in keys.stated):
        return list(map(table.place, keys.channels)) if table.header or are_numbers else []
    if schema and holds_all(schema.channels, table.header):
        return table.places(schema.channels)
    found = [place for place in map(table.find, keys.channels) if place is not None]
    return found if len(found) == len(keys.channels) else []


def _known_features(table: Table, free: list[int], keys: Keys, schema: Schema) -> list[int]:
    """By their names, or in order if the table or the model has none."""
    names, header = schema.columns, table.header
    if header and names and (step := re.fullmatch(r"(\D*)([01])", names[0])):
        # Names that count steps, such as t0, t1 …, run on as far as the table does.
        counting = [f"{step[1]}{n + int(step[2])}" for n in range(max(len(header), len(names)))]
        if names == tuple(counting[: len(names)]) and (schema.kind or not step[1]):
            count = len(set(map(meaning, header)) & set(map(meaning, counting)))
            names = tuple(counting[:count]) if count or step[1] else ()
    if header and names:
        return table.places(names)
    if not all(map(is_number, names)):
        raise ValueError(f"{table.source} has no header with the names {', '.join(names):.200}")
    if keys.channels:
        return _channels(table, keys, schema) or free
    n_more, ignored = len(table.used) - schema.n_features, keys.ignore
    is_unsure = schema.lengths_vary and not (header or names or "ignore" in keys.stated)
    if is_unsure and ignored and n_more not in (0, len(ignored)):
        raise ValueError(
            f"{table.source}: the training table had more than its series, and so may this one. "
            + keys.advice(("ignore", ignored, "if it has"), ("ignore", [], "if not"))
        )
    is_other = (meaning(table.name(n)) in LABEL_NAMES or is_time(table, n) for n in free)
    return [place for place, other in zip(free, is_other, strict=True) if not other]


def _refuse_times(table: Table, places: Sequence[int], keys: Keys) -> None:
    """As a feature, a clock or a running number would give the classes away."""
    # Names that are numbers, such as wavelengths, belong to steps.
    places = [n for n in places if not (table.header and is_number(table.name(n)))]
    suspects = [place for place in places if is_time(table, place)]
    suspects += [] if (stated := _keyed(table, keys, None, "time")) is None else [stated]
    if not suspects and len(table.rows) >= _FEWEST_ROWS and places:
        values = table.parsed(places).astype(np.float64)
        rising, falling = (
            order(values[1:], values[:-1]).mean(0) for order in (np.greater, np.less)
        )
        suspects = np.array(places)[np.maximum(rising, falling) >= _MOSTLY].tolist()
    if suspects:
        names = list(map(table.name, suspects[:10]))
        raise ValueError(
            f"{table.source}: the column {names[0]!r} is a time, or only rises or only falls, so "
            "it may be no feature. "
            + keys.advice(
                ("ignore", [*keys.ignore, *names], "to leave it out"),
                ("time", False, "to keep it"),
                ("id", "COLUMN", "if the rows are steps of the series which that column names"),
            )
        )


def _refuse_total(table: Table, place: int) -> None:
    """A last row such as `Total,31044` shows only in a column that is otherwise not read."""
    last = table.column(place)[-1]
    is_word = isinstance(last, str) and not (last in MISSING or re.search(r"\d", last))
    if is_word and (table.holds_numbers(place) or is_time(table, place)):
        raise ValueError(f"{table.where(-1, place)}: {last[:40]!r} is no step. Delete that row.")


def _trends(values: np.ndarray) -> list[bool | None]:
    """`Collection.trends`, for values (length, channels)."""
    steps = np.diff(values.astype(np.float64), axis=0)
    net, travel = abs(np.nansum(steps, axis=0)), np.nansum(abs(steps), axis=0)
    moves = (travel > 0) & (len(values) > 2)
    return [
        bool(a >= _MOSTLY * b) if m else None for a, b, m in zip(net, travel, moves, strict=True)
    ]
