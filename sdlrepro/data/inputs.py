"""Reading new, unlabelled files in the way that a model's training data was read."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdlrepro.data import folders, suffixes
from sdlrepro.data.conforming import conformed
from sdlrepro.data.formats import Wanted, format_of
from sdlrepro.data.parts import Part
from sdlrepro.data.reading import Reading
from sdlrepro.data.series import padded
from sdlrepro.data.singles import check_rate, gathered

log = logging.getLogger(__name__)

_BATCH_VALUES = 2**23
_LISTS = re.compile(r"labels?|metadata|readme", re.IGNORECASE)  # files about the samples


class Batch(NamedTuple):
    names: list[str]
    rows: np.ndarray  # (n_samples, n_values), in the model's unit; series are padded with NaN


def read_inputs(paths: list[Path], reading: Reading) -> Iterator[Batch]:
    """The samples in files and in folders of them, in order.

    After the last batch, it raises ValueError if some lie wholly on another scale than the model.
    """
    waiting, n_rows, width = list[Batch](), 0, 0
    for batch in _checked((_read(file, reading) for file in _files(paths, reading)), reading):
        n_rows, width = n_rows + len(batch.rows), max(width, batch.rows.shape[1])
        if waiting and n_rows * width > _BATCH_VALUES:
            yield _joined(waiting)
            waiting, (n_rows, width) = [], batch.rows.shape
        waiting.append(batch)
    yield _joined(waiting)


def read_recordings(paths: list[Path], reading: Reading) -> Iterator[tuple[str, np.ndarray]]:
    """Each file's name, and its one long recording (length, channels), in the model's unit."""
    reading = reading.for_recordings()
    for file in _files(paths, reading):
        part = _single(file, reading)
        yield part.names[0], conformed(part, reading).reshape(-1, reading.n_channels)


def _files(paths: list[Path], reading: Reading) -> Iterator[Path]:
    others = [suffixes.RECORDINGS + suffixes.TS + suffixes.NPZ + suffixes.MAT, suffixes.TEXT]
    for path in paths:
        if not path.is_dir():
            yield path
        elif pair := folders.split_files(path):
            log.warning("%s: only %s is read.", path, pair[1].name)
            yield pair[1]
        else:
            families = [suffixes.IMAGES, *others][reading.is_series :]
            lists = [f for f in path.iterdir() if _LISTS.fullmatch(f.stem)]
            files = folders.samples_under(path, families, but=lists)
            folders.warn_of_left_out(path, files)
            yield from files


def _read(file: Path, reading: Reading) -> Part:
    new = format_of(file).new
    return new(file, reading) if new else _single(file, reading)


def _single(file: Path, reading: Reading) -> Part:
    if not (read := format_of(file).single):
        raise ValueError(f"{file} holds many series, and --step takes one recording in each file.")
    size = reading.shape[:2] if reading.resizes else None
    return gathered(
        [file], [read(file, Wanted(len(reading.shape) == 3, size, (), reading.channels))]
    )


def _checked(parts: Iterator[Part], reading: Reading) -> Iterator[Batch]:
    """Files of one sample are judged together with others of their type: one may just be dark."""
    seen: dict[object, list[tuple[list[str], np.ndarray, int]]] = defaultdict(list)
    rated: Part | None = None
    for part in parts:
        rows = conformed(part, reading)
        if part.rate and not reading.rate:
            rated = rated or part
            check_rate(part.source, part.rate, rated.source, rated.rate)
        depth = None if part.depths is None else part.depths[0]
        group: object = (part.source.suffix, depth) if part.one_per_file else part.source
        seen[group].append((part.names, reading.extremes(rows), rows.size))
        yield Batch(part.names, rows)
    for group, own in seen.items():
        names, ends, sizes = zip(*own, strict=True)
        files = names[0][0] + f" and {len(names) - 1} more files" * (len(names) > 1)
        source = group if isinstance(group, Path) else files
        reading.check_scales(
            source, np.concatenate(ends), np.concatenate(names).tolist(), sum(sizes)
        )


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    width = max(batch.rows.shape[1] for batch in batches)
    return Batch(
        [name for batch in batches for name in batch.names],
        np.concatenate([padded(batch.rows, width) for batch in batches]),
    )
