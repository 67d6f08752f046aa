"""One recording in a file: a table with a row for each step in time, or a .wav."""

import re
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from sdlrepro._base.files import describe
from sdlrepro.data.headers import ROW_NAMES, headed
from sdlrepro.data.labelled import check_size
from sdlrepro.data.names import meaning
from sdlrepro.data.numerals import is_number
from sdlrepro.data.sheets import Sheet
from sdlrepro.data.singles import Single

_TIME = re.compile(r"(t|times?|time_?stamps?|date|date_?time|secs?|seconds|ms|zeit)([\W_].*)?")
_COUNTER = re.compile(rf"|{ROW_NAMES}|index|sample|step|frame")
_AXIS = re.compile(
    r"(wave_? ?(length|number)s?|freq(uency)?|raman.shift|m/z|ppm|nm|cm-1)([\W_].*)?"
)
_JUMP = 2.5  # usual steps; rounded times make shorter ones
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
    sheet = headed(sheet, channels)
    names = list(map(meaning, sheet.header or [""] * sheet.cells.shape[1]))
    left_out = set(map(meaning, ignore))
    places = [n for n in sheet.used if not {names[n], str(n + 1)} & left_out]
    axes = _axes(sheet.filled(), places, set(map(meaning, channels)))
    places = [place for place in places if place not in axes]
    if sheet.header and channels and set(map(meaning, channels)) <= set(names):
        places = sheet.places(channels)
    if not places:
        raise ValueError(f"{sheet.path} has no column of values.")
    # A line with nothing but separators is a step without values, unless an axis says otherwise.
    sheet = sheet.filled() if axes else sheet.take(sheet.widths > 0)
    values, rate = sheet.numbers(places, may_be_missing=True), None
    if axes:
        axis = next((n for n in axes if _TIME.fullmatch(names[n])), axes[-1])
        values, rate = _on_grid(sheet, axis, values)
        rate = None if sheet.header and _COUNTER.fullmatch(names[axis]) else rate
    found = tuple(sheet.header[place] for place in places) if sheet.header else ()
    return Single(values, "series", channels=found * (len(set(found)) == len(found)), rate=rate)


def _axes(sheet: Sheet, places: list[int], channels: set[str]) -> list[int]:
    """The columns that say where a step lies: by their name, or as even steps in the first."""
    axes: list[int] = []
    for place in places if len(places) > 1 else []:
        name = meaning(sheet.header[place]) if sheet.header else None
        is_leading = places[len(axes)] == place and place != places[-1]
        if name in channels or not (is_leading or _TIME.fullmatch(name or "")):
            continue
        is_named = name is not None and any(p.fullmatch(name) for p in (_TIME, _COUNTER, _AXIS))
        positions = _positions(sheet, place)
        if positions is None:
            axes += [place] * is_named
        elif len(steps := np.diff(positions)):
            usual = np.median(steps)
            is_even = np.mean(np.abs(steps - usual) <= 0.05 * abs(usual)) > 0.9 and usual != 0
            is_ordered = (steps > 0).all() or (steps < 0).all()
            # T may be a temperature.
            if (is_named and (name != "t" or (steps >= 0).all())) or (
                is_even and is_ordered and len(steps) >= _FEWEST_STEPS and not axes
            ):
                axes.append(place)
    return axes


def _positions(sheet: Sheet, place: int) -> np.ndarray | None:
    """A column's numbers, or its ISO dates in seconds."""
    cells = sheet.cells[:, place]
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # of time zones
        if is_number(cells[0]):
            return sheet.numbers([place])[:, 0]
        dates = np.array(cells.tolist(), "datetime64[ns]")
        return None if np.isnat(dates).any() else (dates - dates[0]) / np.timedelta64(1, "s")
    return None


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
