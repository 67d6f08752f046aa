"""What a table's columns are: channels of recordings, or features of samples that are its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sdlrepro.data.collection import Collection
from sdlrepro.data.conforming import find_gaps
from sdlrepro.data.forms import refuse_clocks
from sdlrepro.data.names import LABEL_NAMES, are_positions, holds_all, meaning
from sdlrepro.data.numerals import MISSING, is_number
from sdlrepro.data.options import Arguments, Keys
from sdlrepro.data.schema import Schema
from sdlrepro.data.tables import Table
from sdlrepro.data.times import JUMP, is_time, on_grid, read_times

_MOSTLY = 0.9  # a clock may step back now and then
_FEWEST_ROWS = 12  # fewer samples may be in order by chance


class Columns:
    """The places of a table's id, its time and its values. A key, a type or a plain name says.

    In training there is no schema yet, and `claimed` columns hold labels or groups. In a table that
    `is_one` recording, `Id` is a name like any other.
    """

    def __init__(
        self,
        table: Table,
        keys: Keys,
        schema: Schema | None,
        claimed: Sequence[int | None] = (),
        is_one: bool = False,
    ) -> None:
        keys = _for_new_table(keys, table, schema) if schema else keys
        self.table, self.keys, self.schema, self.claimed = table, keys, schema, claimed
        self.stated: list[int] = []  # without a header, names in `channels` only name the values
        if holds_all(keys.channels, table.header):
            self.stated = table.places(keys.channels)
        elif table.header or all(map(str.isdecimal, keys.channels)):
            self.stated = list(map(table.place, keys.channels))
        taken = {*self.stated, *map(table.find, keys.ignore)}
        self.id = table.place(keys.id) if keys.id else None if is_one else table.find("id")
        self.id = None if self.id in taken else self.id
        spare = [place for place in table.used if place not in {*taken, *claimed, self.id}]
        times = [] if keys.time is False else [place for place in spare if is_time(table, place)]
        self.time = [table.place(keys.time)] if isinstance(keys.time, str) else times
        self.time = [place for place in self.time if place not in map(table.find, keys.ignore)]
        others = {*times, *self.time, *table.index}
        self.values = self.stated or [place for place in spare if place not in others]
        self._left_out = [place for place in spare if place not in {*others, *self.values}]
        if not self.values:
            raise ValueError(f"{table.source} has no column of values.")
        if self.id is not None and self.id not in claimed and not (keys.id or self.stated):
            self._refuse_measured_id(self.id)

    @cached_property
    def by_id(self) -> dict[str, np.ndarray]:
        """The rows of each series, if the table has a row for each step of several."""
        if self.id is None:
            return {}
        ids = self.table.column(self.id).astype(np.dtypes.StringDType())
        names, firsts, codes = np.unique(ids, return_index=True, return_inverse=True)
        is_long = self.keys.id or self.time or self.schema
        if (len(names) == len(ids) and not self.keys.id) or (
            self.id in self.claimed and not is_long
        ):
            return {}
        if not is_long:
            raise ValueError(
                f"{self.table.source}: several rows have one id. "
                + self.keys.advice(
                    ("id", "id", "if they are the steps of one series"),
                    ("ignore", ["id"], "if each is a sample"),
                )
            )
        if "" in names:
            raise ValueError(f"{self.table.where(firsts[0], self.id)}: the id is missing.")
        rows = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        return {names[number]: rows[number] for number in np.argsort(firsts)}

    def samples(self, may_have_gaps: bool = True) -> list[Collection]:
        """The table's rows, a series for each id, or the one recording that a new table is."""
        if not (schema := self.schema):
            return self.recordings(self.by_id) if self.by_id else [self._rows(may_have_gaps)]
        # A recording is about as wide as it has channels, and a row as a series is long.
        width, length = len(self.values), schema.shape[0] if schema.kind else 1
        is_narrow = width < schema.n_features and (schema.n_channels > 1 or width**2 <= length)
        is_timed = set(self.time) - set(self.table.index) and schema.kind and width != length
        is_wide = schema.columns and self.stated and (width > 1 or schema.n_features == 1)
        has_rows = is_wide or self.table.is_transposed or schema.kind == "image"
        if (is_narrow or (is_timed and width != schema.n_features)) and not has_rows:
            return self.recordings(self.by_id)
        return [self._rows(bool(schema.kind))]

    def recordings(self, by_id: dict[str, np.ndarray]) -> list[Collection]:
        """Rows are steps in time, and columns channels."""
        table, keys, names = self.table, self.keys, tuple(map(self.table.name, self.values))
        # In training, a column of classes would give the answer away. y is more often a direction.
        for name in (
            name for name in names if not self.stated and meaning(name) in LABEL_NAMES - {"y"}
        ):
            raise ValueError(
                f"{table.source}: the column {name!r} would be taken for a channel. "
                + keys.advice(
                    ("channels", [x for x in names if x != name], "to leave it out"),
                    ("channels", list(names), "to keep it"),
                )
            )
        first = table.used[0]
        if first not in {*self.values, *self.claimed, self.id} and _is_word(table, first):
            raise ValueError(f"{table.where(-1, first)}: this row is no step. Delete it.")
        if not (is_named := bool(table.header) and len(set(names)) == len(names)):
            names = tuple(str(place + 1) for place in self.values)
        if (
            self.schema
            and self.schema.rate
            and not (self.time or by_id or "channels" in self.schema.keys)
        ):
            self._refuse_unread_clocks()
        values = table.numbers(self.values, keys)
        times = read_times(table, self.time, keys) if self.time else None
        is_settled = self.stated or keys.time is False or (self.schema and not table.header)
        recordings = []
        for name, rows in (by_id or {"": np.arange(len(values))}).items():
            steps, rate, source = values[rows], None, table.source + f" id {name}" * bool(by_id)
            trends = {} if is_settled or len(names) == 1 else _trends(names, steps, keys)
            if times:
                steps, rate = on_grid(table, times, rows, steps, keys)
            elif len(table.blank_steps) and not by_id:
                steps = np.insert(steps, table.blank_steps, np.nan, axis=0)
            channels = names if is_named or self.stated else ()
            part = Collection(steps[None], np.array([source]), source, "series", channels)
            recordings.append(replace(part, rate=rate, trends=trends))
        if self.schema:
            refuse_clocks(recordings, keys)
        return recordings

    def _refuse_measured_id(self, place: int) -> None:
        """A motor's current is called `Id` too."""
        table, name = self.table, self.table.name(place)
        if table.holds_numbers(place) and (table.parsed([place]) % 1 > 0).any():
            names = list(map(table.name, sorted([place, *self.values])))
            raise ValueError(
                f"{table.source}: the column {name!r} has fractions, so it may hold names or "
                "values. " + self.keys.advice(("id", name, "for names"), ("channels", names, ""))
            )

    def _refuse_unread_clocks(self) -> None:
        """The model was trained on times. A spare column that holds them may matter."""
        for place in filter(self.table.holds_numbers, self._left_out):
            name, steps = self.table.name(place), np.diff(self.table.parsed([place])[:, 0] * 1.0)
            if len(steps) > 1 and (
                (steps < 0).all() or (steps.min() > 0 and steps.max() > JUMP * np.median(steps))
            ):
                raise ValueError(
                    f"{self.table.source}: the column {name!r} falls or jumps, as a time may. "
                    + self.keys.advice(("time", name, "if it is one"), ("ignore", [name], "if not"))
                )

    def _rows(self, may_have_gaps: bool) -> Collection:
        table, places, names = self.table, self.values, self.table.row_names
        if may_have_gaps and not (table.header or self.stated):  # so is an empty column
            places = sorted({*places, *set(range(places[0], places[-1])) - set(table.used)})
        is_settled = self.keys.time is False or (self.stated and not (self.keys.time and self.time))
        if not (self.schema or is_settled):
            self._refuse_clocks_as_features()
        columns = tuple(map(table.name, places)) if table.header and not self.schema else ()
        table.places(columns)  # each name must stand once
        if table.is_transposed and table.index:
            names = [f"{row} ({name})" for row, name in zip(names, table.column(0), strict=True)]
        values = table.numbers(places, self.keys, may_have_gaps)
        return Collection(values, np.array(names), table.source, columns=columns, are_rows=True)

    def _refuse_clocks_as_features(self) -> None:
        """A time or a running number would give the classes away. A wavelength is neither."""
        table, suspects = self.table, [n for n in self.time if n not in self.table.index]
        places = [n for n in self.values if not (table.header and is_number(table.name(n)))]
        if places and len(table.rows) >= _FEWEST_ROWS:
            X = table.parsed(places)
            few, many = np.sort([(X[1:] > X[:-1]).sum(axis=0), (X[1:] < X[:-1]).sum(axis=0)], 0)
            is_steady = many >= _MOSTLY * np.maximum(few + many, _FEWEST_ROWS - 1)
            suspects += np.array(places)[is_steady].tolist()
        if names := list(map(table.name, suspects[:10])):
            raise ValueError(
                f"{table.source}: the column {names[0]!r} is a time, or only rises or only falls, "
                "so it may be no feature. "
                + self.keys.advice(
                    ("ignore", [*self.keys.ignore, *names], "to leave it out"),
                    ("time", False, "to keep it"),
                    ("id", "COLUMN", "if the rows are steps of the series that this column names"),
                )
                + " Give one recording x as [x]." * isinstance(self.keys, Arguments)
            )


def _for_new_table(keys: Keys, table: Table, schema: Schema) -> Keys:
    """The model's names find the values. What it remembers counts as far as the table has it."""
    is_alike = bool(table.header) == bool(schema.columns or schema.channels)
    n_spare = len(table.used) - schema.n_features
    has_spare = n_spare != 0 and len(table.used) != schema.n_channels

    def has(name: object) -> bool:
        """A column's number means the same only in the layout of training."""
        is_found = isinstance(name, str) and table.find(name) is not None
        return is_found and (not is_number(str(name)) or (is_alike and has_spare))

    names = _known_names(table, schema)
    ignored = [name for name in keys.ignore if has(name)]
    is_unsure = schema.lengths_vary and not (table.header or schema.rate or "ignore" in keys.stated)
    if is_unsure and ignored and n_spare != len(ignored) and schema.n_channels == 1:
        raise ValueError(
            f"{table.source}: the training table had more than its series, and so may this one. "
            + keys.advice(("ignore", ignored, "if it has"), ("ignore", [], "if not"))
        )
    # y is a label only beside other values, and a direction among several channels.
    others = (n for n in table.used if n not in (*table.index, *map(table.find, ["y", *ignored])))
    has_label_y = schema.n_channels == 1 and any(
        not is_time(table, n) and table.name(n) != keys.time for n in others
    )
    remembered = {
        "channels": names or (keys.channels if None not in map(table.find, keys.channels) else []),
        "ignore": [*ignored, *LABEL_NAMES - {"" if has_label_y else "y"}],
        **{
            key: None
            for key in ("time", "id")
            if getattr(keys, key) and not has(getattr(keys, key))
        },
    }
    return keys.model_copy(update=remembered | keys.stated)


def _known_names(table: Table, schema: Schema) -> list[str]:
    """The columns to take, or none if their order must do."""
    names, header = list(schema.columns), table.header
    if not names:
        is_named = holds_all(schema.channels, header) and not are_positions(schema.channels)
        return list(schema.channels) if is_named else []
    is_narrow = schema.kind == "series" and len(table.used) ** 2 <= len(names)
    if is_narrow and not set(map(meaning, header or ())) & set(map(meaning, names)):
        return []  # a recording, whose steps are its rows
    if not (header or all(map(is_number, names))):
        raise ValueError(f"{table.source} has no header with the names {', '.join(names):.200}")
    if header and (step := re.fullmatch(r"(\D*)([01])", names[0])):
        # Names that count steps, such as t0, t1 …, run on as far as the table does.
        counting = [f"{step[1]}{n + int(step[2])}" for n in range(max(len(header), len(names)))]
        if names == counting[: len(names)] and (schema.kind or not step[1]):
            count = len(set(map(meaning, header)) & set(map(meaning, counting)))
            names = counting[:count] if count or not step[1] else names
    table.places(names if header else [])
    return names if header else []


def _is_word(table: Table, place: int) -> bool:
    """Whether a column of numbers or times ends in a word, as in a last row `Total,31044`."""
    last = table.column(place)[-1]
    is_word = isinstance(last, str) and not (last in MISSING or re.search(r"\d", last))
    return is_word and (table.holds_numbers(place) or is_time(table, place))


def _trends(names: Sequence[str], values: np.ndarray, keys: Keys) -> dict[str, bool | None]:
    """`Collection.trends`, for values (length, channels)."""
    trends, gaps = {}, find_gaps(values, keys)
    for n, name in enumerate(names):
        x = values[slice(None) if gaps is None else ~gaps[:, n], n].astype(np.float64)
        if len(x) >= _FEWEST_ROWS:  # medians of three take out a lone faulty stamp
            x = np.clip(x[1:-1], np.minimum(x[:-2], x[2:]), np.maximum(x[:-2], x[2:]))
        travel = abs(np.diff(x)).sum()
        is_moving = travel > 0 and len(x) > 2
        trends[name] = bool(abs(x[-1] - x[0]) >= _MOSTLY * travel) if is_moving else None
    return trends
