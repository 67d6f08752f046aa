"""A recording's column of times: which it is, what it says, and where it shows a gap."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdlrepro.data.collection import Rate, check_size
from sdlrepro.data.names import meaning
from sdlrepro.data.options import Keys
from sdlrepro.data.tables import Table

_SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "min": 60.0, "h": 3600.0}
_SECONDS |= dict.fromkeys(["s", "sec", "seconds"], 1.0)
_UNIT = re.compile(rf"[\W_]+({'|'.join(_SECONDS)})\W*$")
_TIME_NAME = re.compile(r"times?|time[ _]?stamps?|date([ _]?time)?")
_CLOCK = re.compile(
    r"(\d+):(\d\d)(?::(\d\d))?(?:(?:[.,]|:(?=\d{3}))(\d+))?(?:\s*([ap])\.?m\b\.?)?", re.IGNORECASE
)
_AS_IN_FILE_NAMES = re.compile(r"(?<=\d\d)[_ T](\d\d)[-_:](\d\d)[-_:](\d\d)")
_SHORT_YEAR = re.compile(r"\d\d-\d\d-\d\d\b")  # it may come first
_DAY_OR_MONTH = re.compile(r"(\d\d?)[-/.]\d\d?\b")
_MIDNIGHT, _DAY = "00:00:00", 86400  # seconds
JUMP = 2.5  # usual steps; rounded times make shorter ones
_DRIFT = 0.01  # of a clock's rate


class Times(NamedTuple):
    """Of every row of a table. A day and a month that could be swapped give several readings."""

    place: int
    readings: list[np.ndarray]
    in_seconds: bool
    is_time_of_day: bool = False


def is_named_time(name: str) -> bool:
    """A plain name, with or without a unit, such as `Time (ms)`."""
    return bool(_TIME_NAME.fullmatch(_UNIT.sub("", meaning(name))))


def is_time(table: Table, place: int) -> bool:
    """Whether the column's name or its type says so."""
    if is_named_time(table.name(place)) or (cells := table.column(place)).dtype.kind in "mM":
        return True
    if table.holds_numbers(place) or len(re.findall(r"\d+", cells[0])) < 2:
        return False
    return not np.isnan(_from_text([cells[0]], None)[0][0][0])


def read_times(table: Table, places: Sequence[int], keys: Keys) -> Times:
    """From one column, or from one of dates and one of times of day."""
    columns, place = [table.column(place) for place in places], places[-1]
    if len(places) > 1:
        columns.sort(key=lambda cells: bool(_CLOCK.fullmatch(str(cells[0]))))
        date, clock = (str(cells[0]) for cells in columns[-2:])
        if len(places) > 2 or _CLOCK.search(date) or not _CLOCK.fullmatch(clock):
            raise ValueError(
                f"{table.source}: several columns could be the time. "
                + keys.advice(*(("time", table.name(place), "") for place in places))
            )
        cells = [f"{date} {clock}" for date, clock in zip(*columns, strict=True)]
        readings, is_time_of_day = _from_text(cells, keys.dayfirst)
    elif columns[0].dtype.kind in "mM":
        readings, is_time_of_day = [(columns[0] - columns[0][0]) / np.timedelta64(1, "s")], False
    elif not table.holds_numbers(place):
        readings, is_time_of_day = _from_text(columns[0].tolist(), keys.dayfirst)
    else:
        return _from_numbers(table, place, keys)
    return _checked(table, keys, Times(place, readings, True, is_time_of_day))


def on_grid(
    table: Table, times: Times, rows: np.ndarray, values: np.ndarray, keys: Keys
) -> tuple[np.ndarray, Rate | None]:
    """These rows' values (n_rows, channels) in order of time, with NaN in gaps, and their rate."""
    stamps, *others = (reading[rows] for reading in times.readings)
    if not all(np.allclose(np.diff(stamps), np.diff(other)) for other in others):
        raise ValueError(
            f"{table.where(rows[0], times.place)}: the date's parts could be swapped. "
            + keys.advice(("dayfirst", True, "if the day comes first"), ("dayfirst", False, ""))
        )
    stamps = np.unwrap(stamps, period=_DAY) if times.is_time_of_day else stamps
    if stamps[0] > stamps[-1]:  # the newest came first
        stamps, values, rows = stamps[::-1], values[::-1], rows[::-1]
    if ((steps := np.diff(stamps)) < 0).any():
        raise ValueError(
            f"{table.where(rows[np.argmax(steps < 0) + 1], times.place)}: it is out of order. "
            + _as_they_come(table.name(times.place), keys)
        )
    if not steps.any():
        return values, None

    # Between two ticks of a coarse clock, or of one that stamps in bursts, lie several rows.
    tick = _tick(steps[steps > 0], keys.rate)
    marks = np.r_[0, np.flatnonzero(steps > tick / JUMP) + 1]
    spans, counts = np.diff(stamps[marks]), np.diff(marks)
    is_jump = steps[marks[1:] - 1] > JUMP * tick
    is_regular = ~is_jump & ((counts == 1) | (marks[:-1] > 0))  # the first tick may come early
    if not is_regular.any():
        return values, None
    periods, n_rows = (spans / counts)[is_regular], counts[is_regular].sum()
    period = spans[is_regular].sum() / n_rows
    tolerance = _DRIFT + 3 * periods.std() / period / len(periods) ** 0.5
    rate = Rate(float(1 / period), float(tolerance + (counts.max() > 1) / n_rows), times.in_seconds)
    if not is_jump.any():
        return values, rate
    if (
        not times.in_seconds
        and np.array_equal(np.diff(stamps[marks] // 100) > 0, is_jump)
        and (stamps % 100 < 60).all()
    ):
        raise ValueError(
            f"{table.where(rows[marks[1:][is_jump][0]], times.place)}: the numbers jump at each "
            "hundred, so they may be dates or times of day. Write those with separators, or else "
            "put the unit into the column's name, as in `time (s)`."
        )
    advances = np.ones(len(values))
    advances[marks[1:][is_jump]] += np.maximum(np.round(spans / period - counts), 0)[is_jump]
    check_size(table.source, int(advances.sum()) * values.shape[1])
    spaced = np.full((int(advances.sum()), values.shape[1]), np.nan)
    spaced[advances.cumsum().astype(int) - 1] = values
    return spaced, rate


def _tick(steps: np.ndarray, stated_rate: float | None) -> float:
    """The longest step that is usual for this clock."""
    tick = float(np.quantile(steps, 0.9, method="lower"))
    long = steps[steps > JUMP * tick]
    # Pauses that recur evenly and fill most of the time only part the bursts of a buffered stream.
    if len(long) > 2 and 2 * long.sum() > steps.sum() and (stated_rate or 0) * tick * JUMP < 1:
        low, middle, high = np.quantile(long, [0.25, 0.5, 0.75])
        return middle if high <= JUMP * low else tick
    return tick


def _from_numbers(table: Table, place: int, keys: Keys) -> Times:
    [numbers] = table.numbers([place], keys).T.astype(np.float64)
    if unit := _UNIT.search(meaning(table.name(place))):
        return _checked(table, keys, Times(place, [numbers * _SECONDS[unit[1]]], True))
    # Dates as digits: 20240131, and with a time of day down to 20240131093058.25.
    parts, whole = np.modf(numbers)
    digits = f"{whole[0]:.0f}"
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d{10}", digits):
        raise ValueError(
            f"{table.where(0, place)}: 17 digits may be a date with milliseconds, or a count. "
            "Write a date with separators, or name the column with its unit, as in `time (ns)`."
        )
    if re.fullmatch(r"(19|20)(\d\d){2,6}", digits) and (len(digits) == 14 or not parts.any()):
        import pandas as pd  # slow to import

        form = "%Y%m%d%H%M%S"[: len(digits) - 2]
        dates = pd.to_datetime(whole.astype(np.int64).astype(str), format=form, errors="coerce")
        if dates.notna().all():
            return Times(place, [(dates - dates[0]).total_seconds().to_numpy() + parts], True)
    return _checked(table, keys, Times(place, [numbers], False))


def _from_text(cells: list[str], dayfirst: bool | None) -> tuple[list[np.ndarray], bool]:
    """The readings in seconds, with NaN for a cell that is no time, and whether none has a date."""
    import pandas as pd  # slow to import

    def seconds(dates: pd.DatetimeIndex) -> np.ndarray:
        return ((dates - dates.min()) / pd.Timedelta(seconds=1)).to_numpy()

    if pd.notna(pd.to_datetime(cells[0], format="ISO8601", errors="coerce")):
        return [seconds(pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce"))], False
    # pandas takes other spellings one by one, which is slow. So it gets only the distinct days.
    if _AS_IN_FILE_NAMES.search(cells[0]):
        cells = [_AS_IN_FILE_NAMES.sub(r" \1:\2:\3", cell) for cell in cells]
    clocks = np.array(list(map(_time_of_day, cells)))
    days, codes = np.unique([_CLOCK.sub(_MIDNIGHT, cell, 1) for cell in cells], return_inverse=True)
    spans = pd.to_timedelta(days, errors="coerce")
    if _CLOCK.search(cells[0]) and spans.notna()[codes[0]]:
        return [spans.total_seconds().to_numpy()[codes] + clocks], days.tolist() == [_MIDNIGHT]
    leads = np.array([int(found[1]) if (found := _DAY_OR_MONTH.match(day)) else 0 for day in days])
    orders = [False] if not leads.any() else [False, True] if dayfirst is None else [dayfirst]
    readings = []
    for order in orders:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            dates = pd.to_datetime(days, errors="coerce", dayfirst=order, format="mixed", utc=True)
        # Where the order that it was given is impossible, pandas takes the other.
        dates = dates.where((leads == 0) | (leads == (dates.day if order else dates.month)))
        readings.append(seconds(dates)[codes] + clocks)
    if _SHORT_YEAR.match(days[0]) and not dayfirst:
        dates = pd.to_datetime(
            np.strings.add("20", days), format="ISO8601", utc=True, errors="coerce"
        )
        if dayfirst is None or np.isnan(readings[0]).any():
            readings.append(seconds(dates)[codes] + clocks)
    faults = [np.isnan(reading).sum() for reading in readings]
    return [one for one, n in zip(readings, faults, strict=True) if n == min(faults)], False


def _time_of_day(cell: str) -> float:
    """In seconds. 59:30.5 has no hours."""
    if not (found := _CLOCK.search(cell)):
        return 0
    first, second, third, fraction, half = found.groups()
    parts = ("0", first, second) if fraction and not third else (first, second, third or "0")
    hours, minutes, seconds = map(int, parts)
    hours = hours % 12 + 12 * (half.lower() == "p") if half else hours
    return 3600 * hours + 60 * minutes + seconds + float(f"0.{fraction or 0}")


def _checked(table: Table, keys: Keys, times: Times) -> Times:
    if (is_bad := np.isnan(times.readings[0])).any():
        cell = str(table.column(times.place)[row := int(is_bad.argmax())])
        raise ValueError(
            f"{table.where(row, times.place)}: {cell[:40]!r} is not a time. "
            + _as_they_come(table.name(times.place), keys)
        )
    return times


def _as_they_come(name: str, keys: Keys) -> str:
    """The advice to do without a column of times. An index has no name to ignore it by."""
    key, value = ("ignore", [name]) if name else ("time", False)
    return keys.advice((key, value, "to take the rows as they come"))
