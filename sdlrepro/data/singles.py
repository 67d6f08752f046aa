"""Files that hold one sample each, gathered into one array."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdlrepro.data.folders import as_text
from sdlrepro.data.labelled import check_size
from sdlrepro.data.layout import Kind, stack
from sdlrepro.data.names import places_of
from sdlrepro.data.parts import Part

_RATE_TOLERANCE = 0.02  # times are rounded, and clocks drift; a .wav states its rate


class Single(NamedTuple):
    """The fields mean what a `Part`'s do."""

    values: np.ndarray  # a series is (length, channels)
    kind: Kind | None  # None for a bare array, whose axes are still to be told
    depth: float = 0
    peak: float = 0
    channels: tuple[str, ...] = ()
    rate: float | None = None


def gathered(files: Sequence[Path], singles: Sequence[Single], source: Path | None = None) -> Part:
    """Raises ValueError, naming a file that differs from most in its rate, channels or size."""
    source, arrays = source or files[0], [single.values for single in singles]
    kind = next((single.kind for single in singles if single.kind), None)
    if kind != "image" and (kind or len({array.shape for array in arrays}) > 1):
        kind, arrays = "series", _aligned(files, singles)
    check_size(source, len(arrays) * max(array.size for array in arrays))
    depths = np.array([single.depth for single in singles])
    rates = sorted((s.rate, file) for s, file in zip(singles, files, strict=True) if s.rate)
    rate, usual = rates[len(rates) // 2] if rates else (None, None)
    for own, file in rates:
        check_rate(file, own, usual, rate)
    if depths.any():
        for file, single in zip(files, singles, strict=True):
            if not single.depth and np.nanmax(np.abs(single.values)) > 1:
                raise ValueError(
                    f"{file} has values beyond ±1, unlike {files[int(depths.argmax())]}."
                )
    return Part(
        source,
        stack(arrays, kind),
        [as_text(str(file)) for file in files],
        kind=kind,
        depths=depths if depths.all() else None,
        peaks=np.array([single.peak for single in singles]),
        channels=_usual_channels(singles),
        rate=rate,
        one_per_file=True,
    )


def check_rate(file: object, rate: float | None, other: object, other_rate: float | None) -> None:
    tolerance = 1e-3 if str(file).lower().endswith(".wav") else _RATE_TOLERANCE
    if rate and other_rate and not math.isclose(rate, other_rate, rel_tol=tolerance):
        raise ValueError(
            f"{file} has a sample rate of {rate:g}, but {other} has {other_rate:g}. Resample it."
        )


def in_channel_order(
    file: object, series: np.ndarray, names: Sequence[str], wanted: Sequence[str]
) -> np.ndarray:
    """Series (…, channels), with their channels found by name if both sides have names."""
    if not names or not wanted or len(names) == len(wanted) == 1:
        return series
    try:
        return series[..., places_of(wanted, names)]
    except ValueError as error:
        raise ValueError(f"{file}: its channels differ from the others': {error}") from None


def _aligned(files: Sequence[Path], singles: Sequence[Single]) -> list[np.ndarray]:
    """Each as (1, length, channels), with the channels in one order."""
    arrays = [single.values.reshape(len(single.values), -1) for single in singles]
    # Only a bare array may have its channels first. They are on the axis that varies least.
    tallies = [Counter(array.shape[axis] for array in arrays).most_common(1)[0] for axis in (0, 1)]
    is_first = not any(single.kind for single in singles) and (
        (tallies[0][1], -tallies[0][0]) > (tallies[1][1], -tallies[1][0])
    )
    n_channels, channels = tallies[not is_first][0], _usual_channels(singles)
    usual = files[[array.shape[not is_first] for array in arrays].index(n_channels)]
    aligned = []
    for file, single, array in zip(files, singles, arrays, strict=True):
        if single.values.ndim > 2:
            raise ValueError(f"{file} has shape {single.values.shape}, unlike other files.")
        if (
            not single.kind
            and len(array) == n_channels
            and (is_first or array.shape[1] != len(array))
        ):
            array = array.T
        if array.shape[1] != n_channels:
            found = len(array) if is_first else array.shape[1]
            raise ValueError(f"{file} has {found} channels, but {usual} has {n_channels}.")
        aligned.append(in_channel_order(file, array, single.channels, channels)[None])
    return aligned


def _usual_channels(singles: Sequence[Single]) -> tuple[str, ...]:
    named = Counter(single.channels for single in singles if single.channels)
    return named.most_common(1)[0][0] if named else ()
