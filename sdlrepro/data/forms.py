"""The schema of training samples: what their types and the user say, and nothing else."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import Collection, Kind
from sdlrepro.data.conforming import conform, picked_channels, rate_of
from sdlrepro.data.options import Keys
from sdlrepro.data.scale import Scale
from sdlrepro.data.schema import Schema

_FEW_CHANNELS = 16  # a side of at most this is a series' channels,
ELONGATION = 8  # if the other is at least this many times as long
_MOST_OBLONG = 3  # any other sample whose sides differ more needs `kind`
_LEAST_SIDE = 8  # pixels, from which the last axis may well be a side, and not the channels


def find_schema(
    parts: Sequence[Collection],
    keys: Keys,
    kind: Kind | None = None,
    image_shape: Sequence[int | None] = (None, None, None),
) -> tuple[Schema, Collection]:
    """The schema, and the samples conformed to it. Images get those sides that are not None."""
    pieces = [piece for part in parts for piece in part.pieces()]
    for piece in pieces:
        if not 1 < piece.samples.ndim < 5 or not piece.samples.size:
            raise ValueError(
                f"{piece.name_of(0) if len(piece) else piece.source} has no values, or the wrong "
                f"axes. A sample must be (length,), (length, channels), (height, width) or "
                f"(height, width, channels), not shape {piece.samples.shape[1:]}."
            )
    stated = {piece.kind for piece in pieces if piece.kind}
    if kind and stated - {kind}:
        raise ValueError(f"{parts[0].source}: `kind: {kind}` does not fit these files.")
    kind = kind or min(stated, default="series" if keys.rate else None)
    kind = kind or _kind_of_arrays(pieces, keys, is_resized=bool(image_shape[0]))
    sides = pieces[0].samples.shape[1:]
    if kind == "series":
        schema = _of_series(pieces, keys)
    elif kind == "image":
        if min((*sides, 1)[:2]) == 1:
            raise ValueError(f"An image needs a height and a width, but a sample is {sides}.")
        shape = tuple(wanted or own for wanted, own in zip(image_shape, (*sides, 1), strict=False))
        schema = Schema(kind, shape, resizes=bool(image_shape[0]))
    else:
        schema = Schema(None, sides)
    ignored = [*keys.ignore, *pieces[0].others]  # a new table may have them too
    remembered = keys.given | ({"ignore": ignored} if ignored else {})
    schema = replace(schema, columns=pieces[0].columns, keys=remembered)
    samples = conform(pieces, schema, keys)
    scale = Scale.of(samples.samples)
    if not scale.step and (depths := {piece.counts.depth for piece in pieces if piece.counts}):
        step = 1 / max(depths) if len(depths) == 1 and max(depths) > 1 else 0
        scale = scale._replace(step=step, depth=max(depths))
    lengths_vary = kind == "series" and bool(samples.lengths.min() < schema.shape[0])
    return replace(schema, scale=scale, lengths_vary=lengths_vary), samples


def is_recording(length: int, n_channels: int) -> bool:
    """Whether an array with these sides looks like one."""
    return n_channels <= _FEW_CHANNELS and length >= ELONGATION * n_channels


def refuse_clocks(recordings: Sequence[Collection], keys: Keys) -> None:
    """A column that only rises or only falls may be a clock, which would give the classes away."""
    trends = defaultdict[str, list[bool]](list)
    for recording in recordings:
        for name, is_monotonic in recording.trends.items():
            trends[name] += [] if is_monotonic is None else [is_monotonic]
    if clocks := [name for name, own in trends.items() if 2 * sum(own) > len(own)]:
        source = next(one.source for one in recordings if one.trends.get(clocks[0]))
        others = [name for name in trends if name not in clocks] or [*trends][-1:]
        choices = [("time", clocks[0], "if it is the time")] * (not recordings[0].rate)
        raise ValueError(
            f"{source}: the column {clocks[0]!r} only rises or only falls, so it may be a clock or "
            "a channel. "
            + keys.advice(
                *choices,
                ("channels", others, "to leave it out"),
                ("channels", [*trends], "to keep it"),
            )
        )


def _refuse_constants(recordings: Sequence[Collection], keys: Keys) -> None:
    """So would a day or a subject's number, which changes only from one recording to the next."""
    names = list(recordings[0].channels) if recordings else []
    for name in names:
        if any(one.trends.get(name, False) is not None for one in recordings):
            continue
        columns = (one.samples[0, :, one.channels.index(name)] for one in recordings)
        if len({x[x == x][0] for x in columns if len(x) > 2 and (x == x).any()}) > 1:
            raise ValueError(
                f"{recordings[0].source}: the column {name!r} changes only from one recording to "
                "the next, so it may be a date or a name, or a channel. "
                + keys.advice(
                    ("channels", [x for x in names if x != name], "to leave it out"),
                    ("channels", names, "to keep it"),
                )
            )


def _kind_of_arrays(pieces: Sequence[Collection], keys: Keys, is_resized: bool) -> Kind | None:
    shapes = sorted({piece.samples.shape[1:] for piece in pieces})
    short, long = sorted((*shapes[0], 1)[:2])
    either = keys.advice(("kind", "series", ""), ("kind", "image", ""))
    n_planes, *sides = shapes[0]
    are_planes = len(sides) == 2 and n_planes < _LEAST_SIDE <= min(sides)
    if are_planes and (n_planes > 1 or max(sides) <= _MOST_OBLONG * min(sides)):
        raise ValueError(
            f"{pieces[0].source}: samples of shape {shapes[0]} seem to be images with their "
            "channels first. Put those last, as by `np.moveaxis(X, 1, -1)`. "
            + keys.advice(("kind", "series" if n_planes == 1 else "image", "if they are last"))
        )
    if short > 1 and (len(shapes[0]) == 3 or is_resized):
        return "image"
    if len(shapes) > 1:
        if min(max((*shape, 1)[axis] for shape in shapes) for axis in (0, 1)) > _FEW_CHANNELS:
            raise ValueError(
                f"The samples have different shapes, such as {shapes[0]} and {shapes[-1]}. Images "
                f"must share one size. {keys.advice(('kind', 'series', 'if they are series'))}"
            )
        return "series"
    if len(shapes[0]) == 1:
        return None
    if short == 1 or keys.channels or is_recording(long, short):
        return "series"
    is_padded = any(np.ma.is_masked(x.samples) or (x.samples != x.samples).any() for x in pieces)
    if long > _MOST_OBLONG * short or is_padded:
        raise ValueError(
            f"{pieces[0].source}: samples of shape {shapes[0]}{' with NaN' * is_padded} may be "
            f"series or images. {either}"
        )
    return "image"


def _of_series(pieces: Sequence[Collection], keys: Keys) -> Schema:
    """What most recordings have. `conform` then names any that differs."""
    refuse_clocks(pieces, keys)
    _refuse_constants([piece for piece in pieces if piece.trends and piece.channels], keys)
    typed = [piece for piece in pieces if piece.kind]
    sides = np.array([_two_sides(piece) for piece in typed or pieces])
    has_two_sides = pieces[0].samples.shape[3:] == (1,) or pieces[0].samples.ndim == 3
    channels_first = not typed and has_two_sides and _has_channels_first(sides, keys)
    lengths, counts = sides.T[:: -1 if channels_first else 1]
    n_channels = len(keys.channels) or Counter(counts.tolist()).most_common(1)[0][0]
    named = [picked_channels(piece, keys) for piece in typed] or pieces
    usual = Counter(frozenset(piece.channels) for piece in named).most_common(1)[0][0]
    channels = next(piece.channels for piece in named if set(piece.channels) == usual)
    if channels and not keys.channels:  # a logger may write a column that it never fills
        alike = (piece.samples for piece in typed if piece.channels == channels)
        is_empty = np.all([(X != X).all(axis=(0, 1)) for X in alike], axis=0)
        channels = tuple(np.array(channels)[~is_empty].tolist()) or channels
    elif not channels and not all(map(str.isdecimal, keys.channels)):
        channels = tuple(keys.channels)
    sounds = [piece.source for piece in pieces if piece.is_sound]
    for piece in pieces if sounds else ():
        if (
            not piece.is_sound
            and piece.samples.dtype.kind == "f"
            and (abs(piece.samples) > 1).any()
        ):
            raise ValueError(f"{piece.source} has values beyond ±1, unlike {sounds[0]}.")
    rates = sorted(filter(None, (rate_of(piece, keys) for piece in pieces)))
    return Schema(
        "series",
        (int(lengths.max()), len(channels) or n_channels),
        channels=channels,
        rate=rates[len(rates) // 2] if rates else None,
        channels_first=channels_first,
        lengths_vary=True,
        is_sound=bool(sounds),
        is_low_passed=any(piece.is_low_passed for piece in pieces),
    )


def _two_sides(piece: Collection) -> tuple[int, ...]:
    sides = piece.samples.shape[1:]
    if len(sides) == 3 and 1 not in sides:
        raise ValueError(f"A series has a length and channels, but a sample is {sides}.")
    if len(sides) == 3 and sides[2] > 1:
        return math.prod(sides[:2]), sides[2]
    return (*sides, 1)[:2]


def _has_channels_first(sides: np.ndarray, keys: Keys) -> bool:
    """They are as many as the user named; or few, on the side that never changes; or the fewer."""
    longest = sides.max(axis=0)
    is_named = (sides == len(keys.channels)).all(axis=0)
    is_steady = (sides == longest).all(axis=0) & (longest <= _FEW_CHANNELS)
    return next(
        (bool(fits[0]) for fits in (is_named, is_steady) if fits.sum() == 1),
        bool(longest[0] < longest[1]),
    )
