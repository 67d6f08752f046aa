"""One recording in a file: a table with a row for each step in time, or a .wav."""

import re
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.headers import OLD_INDEX, ROW_NAMES, headed
from sdlrepro.data.labelled import check_size
from sdlrepro.data.layout import FEW_CHANNELS
from sdlrepro.data.names import LABEL_NAMES, meaning
from sdlrepro.data.numerals import is_number
from sdlrepro.data.sheets import TOP_ROWS, Sheet
from sdlrepro.data.singles import Single

_UNIT = r"([\W_].*)?"
_TIME = re.compile(rf"(times?|time_?stamps?|date|date_?time|zeit){_UNIT}")
# These may name an axis, or a channel such as a temperature. Their values decide.
_MAYBE_TIME = re.compile(rf"(t|secs?|seconds?|ms|millis|micros){_UNIT}|.*(time|elapsed).*")
_MAYBE_AXIS = re.compile(
    rf"(wave_? ?(length|number)s?|freq(uency)?|raman.shift|m/z|ppm|nm|cm-1){_UNIT}"
)
_COUNTER = re.compile(rf"|{ROW_NAMES}|{OLD_INDEX}|index|sample|step|frame")
_TIME_UNIT = re.compile(r"[\[(]?([mnuµμ]?s|secs?|seconds?|min|h|-)[\])]?")
_CLOCK = re.compile(r"(?:.*[ T])?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_DAY = 86400  # seconds
_JUMP = 2.5  # usual steps; rounded times make shorter ones
_MOSTLY = 0.8  # the share of steps that rise, less the share that fall
_FEWEST_STEPS = 8  # fewer may be evenly spaced by chance


def read_wav(path: Path) -> Single:
    """Full scale is ±1, however many bits the file has."""
    from scipy.io import wavfile  # slow to import

    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            warnings.filterwarnings("error", "Reached EOF")
            rate, counts = wavfile.read(path)
        if not counts.size or not rate:
            raise ValueError("it holds no sound")
    except (OSError, ValueError, ArithmeticError, NameError, struct.error, Warning) as error:
        raise ValueError(f"{path}: cannot be read as a .wav file: {describe(error)}") from error
    depth = 1 if counts.dtype.kind == "f" else 2 ** (8 * counts.itemsize - 1)
    values = counts.reshape(len(counts), -1).astype(np.float32)
    values -= depth * (counts.dtype.kind == "u")
    values /= depth
    return Single(values, "series", depth, rate=rate)


def recording_in(sheet: Sheet, ignore: Sequence[str] = (), channels: Sequence[str] = ()) -> Single:
    """A column for each channel, beside any for the time or another axis.

    Where `channels` are named and found, the other columns are left out.
    """
    if len(sheet.filled().cells) == 1 and all(map(is_number, sheet.filled().cells[0, :1].tolist())):
        sheet = sheet.transposed()  # a series in one line
    sheet = headed(_without_units(sheet), channels)
    names = list(map(meaning, sheet.header or [""] * sheet.cells.shape[1]))
    left_out = set(map(meaning, ignore))
    places = [n for n in sheet.used if not {names[n], str(n + 1)} & left_out]
    axes = _axes(sheet.filled(), places, set(map(meaning, channels)))
    places = [place for place in places if place not in axes]
    # In training, a column of classes would give the answer away. y is more often a direction.
    if not channels and (labels := (LABEL_NAMES - {"y"}) & {names[n] for n in places}):
        raise ValueError(
            f"{sheet.path}: the column {min(labels)!r} would be taken for a channel. List it under "
            "the source's `ignore`, or rename it if it is one."
        )
    if sheet.header and channels and set(map(meaning, channels)) <= set(names):
        places = sheet.places(channels)
    if not places:
        raise ValueError(f"{sheet.path} has no column of values.")
    if not sheet.header and 4 * len(sheet.cells) < len(places) > FEW_CHANNELS >= len(sheet.cells):
        raise ValueError(
            f"{sheet.path} has {len(sheet.cells)} rows of {len(places)} values. A recording needs "
            "a row for each step in time, and a column for each channel."
        )
    # A line with nothing but separators is a step without values, unless an axis says otherwise.
    # With one column that is an empty line, unless the file has one after every row.
    has_gaps = sheet.widths.max() == 1 and sheet.widths[1::2].any() and sheet.widths[::2].any()
    sheet = sheet.filled() if axes else sheet.take((sheet.widths > 0) | has_gaps)
    values, rate = sheet.numbers(places, may_be_missing=True), None
    if axes:
        # Of a date and a time of day, the one that changes more.
        real = [n for n in axes if not (sheet.header and _COUNTER.fullmatch(names[n]))]
        axis = max(real or axes, key=lambda n: len(set(sheet.cells[:, n].tolist())))
        values, rate = _on_grid(sheet, axis, values)
        rate = rate if real else None
    found = tuple(sheet.header[place] for place in places) if sheet.header else ()
    return Single(values, "series", channels=found * (len(set(found)) == len(found)), rate=rate)


def _without_units(sheet: Sheet) -> Sheet:
    """Loggers may put a row of units below the names. It is known by the time's."""
    firsts = map(meaning, sheet.cells[:TOP_ROWS, 0].tolist())
    for row, (name, unit) in enumerate(pairwise(firsts), start=1):
        is_time = _TIME.fullmatch(name) or _MAYBE_TIME.fullmatch(name)
        if is_time and _TIME_UNIT.fullmatch(unit) and not any(map(is_number, sheet.cells[row])):
            return sheet.take(np.arange(len(sheet.cells)) != row)
    return sheet


def _axes(sheet: Sheet, places: list[int], channels: set[str]) -> list[int]:
    """The columns that say where a step lies: by their name, or as even steps in the first."""
    names = {n: meaning(sheet.header[n]) if sheet.header else "?" for n in places}
    axes: list[int] = []
    has_time = any(map(_TIME.fullmatch, names.values()))
    for place, name in names.items() if len(places) > 1 else []:
        is_leading = places[len(axes)] == place and place != places[-1]
        is_time, is_maybe_time = _TIME.fullmatch(name), _MAYBE_TIME.fullmatch(name)
        if name in channels or not (is_leading or is_time or is_maybe_time):
            continue
        is_counter, is_maybe_axis = _COUNTER.fullmatch(name), _MAYBE_AXIS.fullmatch(name)
        if (positions := _positions(sheet, place)) is None:
            axes += [place] * bool(is_time or is_maybe_time or is_counter or is_maybe_axis)
        elif len(steps := np.diff(positions)):
            usual, trend = np.median(steps), np.sign(steps).sum() / max(np.count_nonzero(steps), 1)
            is_even = np.mean(np.abs(steps - usual) <= 0.05 * abs(usual)) > 0.9 and usual != 0
            is_even &= (steps > 0).all() or (steps < 0).all()
            is_trend = (trend if is_maybe_time else abs(trend)) > _MOSTLY
            if is_time or (is_counter and (is_even or (is_trend and not axes))):
                axes.append(place)
            elif (is_trend and not has_time and (is_maybe_time or is_maybe_axis)) or (
                is_even and is_leading and len(steps) >= _FEWEST_STEPS and not axes
            ):
                axes.append(place)
                has_time |= bool(is_maybe_time)
    return axes


def _positions(sheet: Sheet, place: int) -> np.ndarray | None:
    """A column's numbers; or its ISO dates, or else its times of day, in seconds."""
    cells = sheet.cells[:, place].tolist()
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # of time zones
        if is_number(cells[0]):
            return sheet.numbers([place])[:, 0]
        dates = np.array(cells, "datetime64[ns]")
        return None if np.isnat(dates).any() else (dates - dates[0]) / np.timedelta64(1, "s")
    clocks = [found.groups() for found in map(_CLOCK.fullmatch, cells) if found]
    if len(clocks) < len(cells):
        return None
    return np.unwrap(np.array(clocks, float) @ [3600, 60, 1], period=_DAY)


def _on_grid(sheet: Sheet, axis: int, values: np.ndarray) -> tuple[np.ndarray, float | None]:
    """The values along a rising axis, with NaN where it jumps, and their rate."""
    is_numeric = is_number(sheet.cells[0, axis])  # and then a bad cell is named
    positions = sheet.numbers([axis])[:, 0] if is_numeric else _positions(sheet, axis)
    if positions is None or positions[0] == positions[-1]:
        return values, None
    direction = 1 if positions[-1] > positions[0] else -1
    steps = direction * np.diff(positions)
    if len(back := np.flatnonzero(steps < 0)):
        raise ValueError(f"{sheet.where(back[0] + 1, axis)}: it is out of order.")
    # Where times repeat, the clock is too coarse to show a jump.
    is_jump = (steps > _JUMP * np.median(steps)) & steps.all()
    rate = float(1 / steps[~is_jump].mean())
    if is_jump.any():
        rows = np.r_[0, np.where(is_jump, np.round(steps * rate), 1).cumsum()]
        check_size(sheet.path, int(rows[-1]) * values.shape[1])
        known, values = values, np.full((int(rows[-1]) + 1, values.shape[1]), np.nan)
        values[rows.astype(int)] = known
    return values[::direction], rate
