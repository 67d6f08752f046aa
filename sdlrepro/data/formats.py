"""The one table of file formats, for training and for `predict`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sdlrepro.data import arrays, matlab, suffixes, tables
from sdlrepro.data.folders import as_text
from sdlrepro.data.images import read_image
from sdlrepro.data.npy import read_npy
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.recordings import read_wav, recording_in
from sdlrepro.data.sheets import read_sheet
from sdlrepro.data.singles import Single
from sdlrepro.data.ts import read_ts


class Wanted(NamedTuple):
    """What to take from a file of one sample."""

    colour: bool = False
    size: Sequence[int] | None = None  # (height, width)
    ignore: Sequence[str] = ()
    channels: Sequence[str] = ()


class Format(NamedTuple):
    suffixes: Collection[str]
    keys: set[str]  # those of a source that apply to it
    single: Callable[[Path, Wanted], Single] | None = None  # reads one sample, or a long recording
    labelled: Callable[[Path, ReadingOptions], list[Part]] | None = None  # [all], or [train, test]
    new: Callable[[Path, Reading], Part] | None = None  # reads any number of samples to classify


def _image(path: Path, wanted: Wanted) -> Single:
    levels, depth, peak = read_image(path, wanted.colour, wanted.size)
    return Single(levels.astype("float32", copy=False), "image", depth, peak)


def _new_ts(path: Path, _: Reading) -> Part:
    part = read_ts(path)
    return replace(part, names=[f"{as_text(str(path))} {name}" for name in part.names])


_IMAGE_KEYS, _LISTED = {"resize", "colour"}, {"labels", "groups"}
NPZ = Format(
    suffixes.NPZ,
    {*_IMAGE_KEYS, *_LISTED, "samples", "variables"},
    lambda path, _: arrays.as_single(path, arrays.only_array(path)[1]),
    arrays.read_labelled_npz,
    arrays.read_new_npz,
)
FORMATS = (
    Format(suffixes.IMAGES, {*_IMAGE_KEYS, *_LISTED}, _image),
    Format(suffixes.WAV, _LISTED, lambda path, _: read_wav(path)),
    Format(
        suffixes.TABLES + suffixes.TEXT,
        {*_LISTED, "label", "ignore", "samples"},
        lambda path, wanted: recording_in(read_sheet(path), wanted.ignore, wanted.channels),
        tables.read_labelled,
        tables.read_new,
    ),
    Format(suffixes.TS, set(), None, lambda path, _: [read_ts(path)], _new_ts),
    Format(
        suffixes.NPY,
        NPZ.keys - {"variables"},
        lambda path, _: arrays.as_single(path, read_npy(path)),
        arrays.read_labelled_npy,
        arrays.read_new_npy,
    ),
    NPZ,
    Format(
        suffixes.MAT,
        NPZ.keys,
        lambda path, _: arrays.as_single(path, matlab.only_variable(path)[1]),
        matlab.read_labelled,
        matlab.read_new,
    ),
)


def format_of(path: Path) -> Format:
    if not path.exists():
        raise ValueError(f"{path}: there is no such file or folder.")
    for known in FORMATS:
        if path.suffix.lower() in known.suffixes:
            return known
    if arrays.holds_arrays(path):
        return NPZ
    others = " ".join(suffix for known in FORMATS[1:] for suffix in known.suffixes)
    raise ValueError(
        f"{path}: an unknown kind of file. These are read: image files, {others}, and folders."
    )
