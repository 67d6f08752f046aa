"""From any file or folder to collections, for training and for `predict`."""

import logging
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data import arrays, folders, table_files
from sdlrepro.data.collection import Collection, Counts, Rate
from sdlrepro.data.conforming import pick_channels
from sdlrepro.data.folders import AUDIO, COLLECTIONS, IMAGES, RECORDINGS, TABLES, TEXT, as_text
from sdlrepro.data.images import read_image
from sdlrepro.data.options import Keys, ReadingOptions
from sdlrepro.data.schema import Schema
from sdlrepro.data.ts import read_ts

log = logging.getLogger(__name__)

_LISTS = re.compile(r"labels?|metadata|readme", re.IGNORECASE)  # files about the samples


def suffix_of(path: Path) -> str:
    """In lower case. An .npz under any other name is known too."""
    if not path.exists():
        raise ValueError(f"{path}: there is no such file or folder.")
    if path.suffix.lower() in IMAGES + RECORDINGS + COLLECTIONS:
        return path.suffix.lower()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if all(name.endswith(".npy") for name in archive.namelist()):
                return ".npz"
    others = " ".join(dict.fromkeys(RECORDINGS + COLLECTIONS))
    raise ValueError(
        f"{path}: an unknown kind of file. These are read: image files, {others}, and folders."
    )


def read_labelled(path: Path, options: ReadingOptions) -> list[list[Collection]]:
    """The parts of all the file's samples, or those of its training set and of its test set."""
    if (suffix := suffix_of(path)) in IMAGES + AUDIO:
        raise ValueError(f"{path} is one sample. Give a folder, with a folder for each class.")
    if suffix in TABLES + TEXT:
        return [table_files.read_labelled(path, options)]
    if suffix == ".ts":
        return [[read_ts(path, may_hold_numbers=bool(options.task))]]
    return [[side] for side in arrays.read_labelled(path, options)]


def read_single(
    path: Path,
    keys: Keys,
    schema: Schema | None = None,
    colour: bool = False,
    size: Sequence[int] | None = None,
) -> Collection:
    """The one sample that a file holds. `colour` and `size` are for an image."""
    suffix, name = suffix_of(path), as_text(str(path))
    if suffix in TABLES + TEXT:
        return table_files.read_recording(path, keys, schema)
    if suffix == ".ts":
        raise ValueError(f"{path} holds many series, and not one recording.")
    if suffix in IMAGES:
        levels, *counts = read_image(path, colour, size)
        levels = levels.astype(np.float32, copy=False)
        return Collection(levels[None], np.array([name]), name, "image", counts=Counts(*counts))
    if suffix in AUDIO:
        if not schema:
            return read_sound(path, keys)
        if not (rate := schema.rate or (Rate(keys.rate) if keys.rate else None)):
            raise ValueError(
                f"{path} is a sound, but the model was not told the sample rate of its training "
                "data. Train it with `rate`, or give that rate in Hz with `--rate`."
            )
        return read_sound(path, keys, rate, schema.is_low_passed, schema.n_channels == 1)
    return Collection(arrays.read_array(path)[1][None], np.array([name]), name)


def read_sound(
    path: Path,
    keys: Keys,
    rate: Rate | None = None,
    low_pass: bool = False,
    wants_mono: bool = False,
) -> Collection:
    """An audio file, with the channels that `keys` name, brought down to a model's `rate`."""
    from sdlrepro.data import audio  # it loads two C libraries

    hertz, n_channels = audio.rate_and_channels(path)
    own, name = Rate(hertz), as_text(str(path))
    if wants_mono and n_channels > 1 and not keys.channels:
        raise ValueError(
            f"{path} has {n_channels} channels, but the model takes one. "
            + keys.advice(("channels", "mono", "to mix them down"))
        )
    if not rate or not rate.is_hertz or rate.agrees_with(own):
        rate = own
    if own.value < rate.value:
        raise ValueError(
            f"{path} has a sample rate of {hertz} Hz, which is too low for a model of "
            f"{rate.value:g} Hz. Train one with `rate: {hertz}`."
        )
    X = audio.read_audio(path, rate.value, low_pass, lambda x: pick_channels(x, keys, name))
    sound = Collection(X[None], np.array([name]), name, "series", rate=rate, is_sound=True)
    return replace(sound, is_low_passed=low_pass)


def read_new(path: Path, keys: Keys, schema: Schema) -> list[Collection]:
    """The samples in a file, for a model to classify."""
    if (suffix := suffix_of(path)) in TABLES + TEXT:
        return table_files.read_new(path, keys, schema)
    if suffix == ".ts":
        series = read_ts(path)
        return [replace(series, ids=np.strings.add(f"{as_text(str(path))} ", series.ids))]
    if suffix in IMAGES + AUDIO:
        size = schema.shape[:2] if schema.resizes else None
        return [read_single(path, keys, schema, schema.n_channels > 1, size)]
    return [arrays.read_new(path, keys, schema)]


def new_files(paths: Sequence[Path], schema: Schema) -> Iterator[Path]:
    """The files that paths stand for, in order."""
    families = [IMAGES, (*RECORDINGS, ".ts", ".npz", ".mat"), TEXT][schema.kind == "series" :]
    for path in paths:
        if not path.is_dir():
            yield path
        elif pair := folders.split_files(path):
            log.warning("%s: only %s is read.", path, pair[1].name)
            yield pair[1]
        else:
            lists = [file for file in path.iterdir() if _LISTS.fullmatch(file.stem)]
            files = folders.samples_under(path, families, but=lists)
            folders.warn_of_left_out(path, files)
            yield from files
