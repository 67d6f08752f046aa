"""`conform`: the one check of samples, for training, prediction, explanations and scans alike.

What it makes of a sample depends on that sample and the schema, and never on the other samples.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import (
    Collection,
    Rate,
    check_size,
    joined,
    series_lengths,
    stacked,
)
from sdlrepro.data.images import as_colour, as_grey, resized
from sdlrepro.data.names import are_positions, holds_all, places_of
from sdlrepro.data.options import Keys
from sdlrepro.data.scale import MISSING_SIZE, PIXEL_DEPTHS
from sdlrepro.data.schema import Schema

_STATED_RATE_TOLERANCE = 0.25  # the user's word counts for more than time stamps do


def conform(parts: Sequence[Collection], schema: Schema, keys: Keys) -> Collection:
    """The samples in the schema's axes, unit and order of channels, with NaN for missing values."""
    return joined([_conformed(piece, schema, keys) for part in parts for piece in part.pieces()])


def rate_of(part: Collection, keys: Keys) -> Rate | None:
    """The user's, or else the file's. They must not contradict each other."""
    if not keys.rate or part.is_sound:  # audio has been resampled
        return part.rate
    own, stated = part.rate, Rate(keys.rate)
    if own and (own.is_hertz or own.value != 1):  # or else the column just counts the steps
        tolerance = own.tolerance and max(own.tolerance, _STATED_RATE_TOLERANCE)
        if not stated.agrees_with(own._replace(tolerance=tolerance)):
            raise ValueError(
                f"{part.source} has a sample rate of {own.value:.5g}, but `rate` is {keys.rate:g}."
            )
    return stated


def find_gaps(X: np.ndarray, keys: Keys) -> np.ndarray | None:
    """Where values are missing, or None if none is. Infinity is a fault, and no gap."""
    values, markers = np.ma.getdata(X), keys.missing_numbers
    is_plain = X.dtype.kind != "f" or max(float(values.max()), -float(values.min())) < MISSING_SIZE
    if is_plain and not markers and not np.ma.is_masked(X):
        return None
    sizes = np.abs(values.astype(np.float64))
    with np.errstate(over="ignore"):  # a marker such as −999.9 may have passed through float32
        is_marked = np.isin(values, np.r_[markers, np.array(markers, np.float32)])
    return ~((sizes < MISSING_SIZE) | np.isinf(sizes)) | is_marked | np.ma.getmaskarray(X)


def as_series(part: Collection, schema: Schema, keys: Keys) -> np.ndarray:
    """The samples as (n, length, channels). An array is not copied unless channels are picked."""
    X, (length, n_channels) = part.samples, schema.shape
    if X.ndim == 2 and n_channels == 1:
        if part.are_rows and X.shape[1] != length and (X.shape[1] == 1 or not schema.lengths_vary):
            raise ValueError(
                f"{part.source} has {X.shape[1]} features, but sdlrepro is expecting {length} "
                "features as input: each row is a series. Give one series, or series of other "
                "lengths, in a list or each in a file."
            )
        return X[..., None]
    if X.shape[1:] == (schema.n_features,):
        X = X.reshape(len(X), *schema.shape[:: -1 if schema.channels_first else 1])
    if part.kind != "series":
        X = _with_channels_last(X, n_channels, schema.channels_first)
    if X.ndim == 3:
        picked = picked_channels(replace(part, samples=X), keys)
        X = _by_name(picked, picked.channels, schema.channels, "channels" in keys.stated)
    if X.ndim != 3 or X.shape[2] != n_channels:
        hint = "The keys `time` and `channels` say which columns to take."
        if X.shape[1:] == (n_channels,):
            hint = "Give one recording x as [x]."
        elif part.kind and not part.channels and X.shape[2:] == (n_channels + 1,):
            hint += " " + keys.advice(("time", 1, "if the first is the time"))
        raise _misfit(part, schema, hint * (not part.is_sound))
    return X


def _with_channels_last(X: np.ndarray, n_channels: int | None, prefers_first: bool) -> np.ndarray:
    """Bare series as (n, length, channels). If no side is `n_channels`, the shorter has them."""
    X = X[..., 0] if X.shape[3:] == (1,) else X
    if X.ndim == 4 and 1 in X.shape[1:3]:
        return X.reshape(len(X), -1, X.shape[3])
    if X.ndim != 3:
        return X
    first, last = X.shape[1:]
    is_first = first == n_channels if n_channels in (first, last) else first < last
    return X.swapaxes(1, 2) if (prefers_first if first == last else is_first) else X


def picked_channels(part: Collection, keys: Keys) -> Collection:
    """Channels without names are picked by the numbers in the key `channels`, or get its names."""
    if part.channels or not keys.channels:
        return part
    X = part.samples if part.is_sound else pick_channels(part.samples, keys, part.source)
    names = () if all(map(str.isdecimal, keys.channels)) else tuple(keys.channels)
    return replace(part, samples=X, channels=names)


def pick_channels(X: np.ndarray, keys: Keys, source: str) -> np.ndarray:
    """Of X (…, channels), those that the key `channels` numbers. `mono` is the mean of all."""
    if keys.mixes_down and X.shape[-1] > 1:
        return X @ np.full((X.shape[-1], 1), 1 / X.shape[-1], np.float32)  # faster than `mean`
    if not keys.channels or not all(map(str.isdecimal, keys.channels)):
        return X
    places = [int(number) - 1 for number in keys.channels]
    if min(places) >= 0 and max(places) < X.shape[-1]:
        return X[..., places]
    if len(places) != X.shape[-1]:
        raise ValueError(f"{source}: `channels` must count from 1 to {X.shape[-1]}.")
    return X


def _conformed(part: Collection, schema: Schema, keys: Keys) -> Collection:
    X = part.samples
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{part.source}: the samples must hold real numbers, not {X.dtype}.")
    if not X.size:
        raise ValueError(f"{part.name_of(0) if len(X) else part.source} has no values.")
    if (rate := rate_of(part, keys)) and schema.rate and not rate.agrees_with(schema.rate):
        raise ValueError(
            f"{part.source} has a sample rate of {rate.value:.5g}, but the training data have "
            f"{schema.rate.value:.5g}. Resample it."
        )
    gaps, X = find_gaps(X, keys), _in_unit(part, schema)
    if gaps is not None:
        X = np.where(gaps, np.nan, X)
    X = _by_name(replace(part, samples=X), part.columns, schema.columns)
    arrange = as_series if schema.kind == "series" else _as_images if schema.kind else _as_rows
    X = arrange(replace(part, samples=X), schema, keys)
    if schema.is_low_passed and schema.rate and not part.is_low_passed:
        from sdlrepro.data.audio import low_passed  # it loads two C libraries

        X = np.array([low_passed(x, schema.rate.value) for x in X])
    X, padded_length = X.astype(schema.dtype or X.dtype, copy=False), X.shape[1]
    if gaps is not None:
        _check_values(part, X, schema)
        if schema.kind == "series" and np.isnan(X[:, -1]).all(axis=1).any():
            X = stacked([x[:length] for x, length in zip(X, series_lengths(X), strict=True)])
    kept: dict = {"targets": part.targets, "groups": part.groups, "padded_length": padded_length}
    return schema.describe(Collection(X, part.ids, part.source, **kept))


def _check_values(part: Collection, X: np.ndarray, schema: Schema) -> None:
    rows = X.reshape(len(X), -1)
    faults = {"holds infinity.": np.isinf(rows).any(axis=1)}
    if not schema.kind:
        fault = (
            "holds NaN, or another missing value. Only a source of `kind: series` may have gaps."
        )
        faults[fault] = np.isnan(rows).any(axis=1)
    faults["has no values: all are missing or NaN."] = np.isnan(rows).all(axis=1)
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            raise ValueError(f"{part.name_of(is_faulty.argmax())} {fault}")


def _in_unit(part: Collection, schema: Schema) -> np.ndarray:
    """Whole numbers from images and sounds are counts, whose value depends on their bit depth."""
    X, scale = np.ma.getdata(part.samples), schema.scale
    if schema.is_sound and X.dtype.kind in "iu":
        full = np.float32({1: 2**7, 4: 2**31}.get(X.itemsize, 2**15))
        X = (X.astype(np.float32) - full * (X.dtype == np.uint8)) / full
    if part.is_sound and not schema.is_sound and scale and scale.step == 1 and scale.high > 1:
        raise ValueError(
            f"{part.source} is read as −1 to 1, but the model was trained on whole numbers of an "
            "unknown bit depth. Train it on what `soundfile.read` gives, or give it an array."
        )
    if not scale or not (part.counts or (schema.kind == "image" and X.dtype.kind in "biu")):
        return X
    if part.counts:
        if not (scale.white or scale.step) or schema.n_channels not in (1, 3):
            raise ValueError(
                f"{part.source}: the model does not know its samples as pixels of some scale. "
                "Give it an .npz."
            )
        depth, peak = part.counts
        factors = depth * scale.of_pixel_count(depth, np.array([peak]))
    elif X.dtype.str[1:] in PIXEL_DEPTHS:
        peaks = X.reshape(len(X), -1).max(axis=1)
        factors = scale.of_pixel_count(PIXEL_DEPTHS[X.dtype.str[1:]], peaks)
    else:
        factors = np.array([scale.step or 1])
    return X if (factors == 1).all() else (X.T * factors).T


def _by_name(part: Collection, names: tuple, wanted: tuple, is_renamed: bool = False) -> np.ndarray:
    """The samples, with their last axis in the order of training, as far as names can tell it."""
    X = part.samples
    if not (names and wanted) or names == wanted or len(names) != X.shape[-1]:
        return X
    is_nameless = are_positions(names) or are_positions(wanted) or len(names) == len(wanted) == 1
    if not holds_all(wanted, names) and (is_nameless or is_renamed):
        return X
    try:
        places = places_of(wanted, names)
        for place in set(range(len(names))) - set(places):
            if not np.isnan(X[..., place]).all():
                raise ValueError(f"it also has {names[place]!r}.")
    except ValueError as error:
        raise ValueError(f"{part.source} differs from the training data: {error}") from None
    return X[..., places]


def _as_images(part: Collection, schema: Schema, _: Keys) -> np.ndarray:
    X, (height, width, n_channels) = part.samples, schema.shape
    sides = [side for side in X.shape[1:] if side > 1]
    if sides in ([side for side in schema.shape if side > 1], [schema.n_features]):
        return X.reshape(len(X), *schema.shape)
    X = X[..., 0] if X.shape[3:] == (1,) else X
    if X.ndim == 4 and X.shape[1] in (1, 3) and X.shape[3] > 4:
        raise _misfit(part, schema, "They seem to have their channels first; put them last.")
    if X.ndim == 4 and X.shape[3] not in (n_channels, 3) and n_channels == 1:
        raise _misfit(part, schema, "Only 3 channels can be made grey; `colour: true` keeps them.")
    if X.ndim == 4 and X.shape[3] not in (n_channels, 3):
        raise _misfit(part, schema, "Leave out any alpha channel." * (X.shape[3] in (2, 4)))
    if X.ndim in (3, 4) and n_channels in (1, 3):
        X = np.array(list(map(as_grey if n_channels == 1 else as_colour, X)))
    if X.ndim in (3, 4) and schema.resizes:
        check_size(part.source, len(X) * schema.n_features)
        X = np.array([resized(image, (height, width)) for image in X])
    if X.shape[1:] != schema.input_shape:
        raise _misfit(part, schema, "A source's `resize` brings images to one size.")
    return X.reshape(len(X), *schema.shape)


def _as_rows(part: Collection, schema: Schema, _: Keys) -> np.ndarray:
    if part.samples[0].size != schema.n_features:
        raise _misfit(part, schema)
    return part.samples.reshape(len(part), -1)


def _misfit(part: Collection, schema: Schema, hint: str = "") -> ValueError:
    shape = part.samples.shape[1:]
    found = f"{shape[1]} channels" if part.kind == "series" else f"shape {shape}"
    return ValueError(
        f"{part.name_of(0)} has {found}, but the model takes {schema}. {hint}".strip()
    )
