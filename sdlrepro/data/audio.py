"""Audio files, decoded and resampled a block at a time, so that any length fits in memory."""

import io
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import soundfile
import soxr

from sdlrepro._base.files import describe

# Of half the rate. Resamplers and recorders all differ above this, and so betray a file's own rate.
_SHARED_BAND = 0.9
_BLOCK_STEPS = 2**16
_IN_MEMORY_BYTES = 2**25
_LEAST_PLACEHOLDER = 0x7FFE0000  # a program that writes to a pipe claims about 2 or 4 GiB

Blocks = Iterator[np.ndarray]  # each (steps, channels)


def rate_and_channels(path: Path) -> tuple[int, int]:
    with _opened(path) as (sound, _):
        return sound.samplerate, sound.channels


def read_audio(
    path: Path, rate: float, low_pass: bool, pick_channels: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Values (length, channels) from −1 to 1, at `rate`. Long ones lie in a temporary file."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as store, _opened(path) as (sound, file):
        blocks = map(pick_channels, _decoded(sound, file))
        for block in _resampled(blocks, sound.samplerate, rate, low_pass):
            store.write(block.tobytes())
        if store.tell() > _IN_MEMORY_BYTES:
            store.flush()
            pages = mmap.mmap(store.fileno(), 0, access=mmap.ACCESS_READ)
            return _Paged((len(pages) // 4,), np.float32, pages).reshape(-1, block.shape[1])
        store.seek(0)
        return np.frombuffer(store.read(), np.float32).reshape(-1, block.shape[1])


def low_passed(x: np.ndarray, rate: float) -> np.ndarray:
    """What `read_audio` makes of values (length, channels) that have the rate already."""
    blocks = iter([np.nan_to_num(x).astype(np.float32)])
    return np.where(np.isfinite(x), np.vstack([*_resampled(blocks, rate, rate, True)]), x)


def _resampled(blocks: Blocks, own_rate: float, rate: float, low_pass: bool) -> Blocks:
    if own_rate == rate and not low_pass:
        yield from blocks
        return
    rates = [own_rate, *[_SHARED_BAND * rate] * low_pass, rate]
    stages, n_in, n_out = list[soxr.ResampleStream](), 0, 0

    def through(block: np.ndarray, is_last: bool) -> np.ndarray:
        for stage in stages:
            block = stage.resample_chunk(np.ascontiguousarray(block), is_last)
        return block

    for block in blocks:
        stages = stages or [soxr.ResampleStream(*x, block.shape[1]) for x in pairwise(rates)]
        yield (done := through(block, False))
        n_in, n_out = n_in + len(block), n_out + len(done)
    # Each stage rounds its length, so they get some silence to spare.
    silence = np.zeros((int(4 * own_rate / rate) + 4, block.shape[1]), np.float32)
    yield through(silence, True)[: max(round(n_in * rate / own_rate), 1) - n_out]


def _decoded(sound: soundfile.SoundFile, file: io.FileIO) -> Blocks:
    """libsndfile may stop early without a word, and then the file is refused."""
    n_left = sound.frames
    while len(block := sound.read(min(_BLOCK_STEPS, n_left), "float32", always_2d=True)):
        n_left -= len(block)
        yield block
    if n_left == sound.frames:
        raise OSError("it holds no sound")
    size = os.fstat(file.fileno()).st_size
    if sound.format == "MP3" and size - file.tell() > max(size // 50, 2**11):  # more than a tag
        raise OSError("its header lacks the true length. Convert it to FLAC")
    if sound.format == "OGG":  # each page has the number of its stream
        file.seek(0)
        first = file.read(18)[14:]
        file.seek(max(size - 2**16, 0))
        if file.read().rpartition(b"OggS\0")[2][9:13] != first:
            raise OSError("it holds several streams. Convert it to FLAC")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[soundfile.SoundFile, io.FileIO]]:
    try:
        with _File(path) as file:
            file.header = _unfinished_header(file)
            file.seek(0)
            with _Stream(file if file.header else os.dup(file.fileno())) as sound:
                yield sound, file
    except (OSError, soundfile.LibsndfileError) as error:
        cause = describe(error) if isinstance(error, OSError) else error.error_string
        raise ValueError(f"{path}: cannot be read as audio: {cause.rstrip('.')}.") from error


def _unfinished_header(file: io.FileIO) -> bytes:
    """If a WAV goes on past the end that it claims: a header that has libsndfile read it all."""
    size, start = os.fstat(file.fileno()).st_size, file.read(12)
    while start[:4] == b"RIFF" and len(chunk := file.read(8)) == 8:
        n_bytes, place = int.from_bytes(chunk[4:], "little"), file.tell()
        end = file.seek(n_bytes + n_bytes % 2, os.SEEK_CUR)
        if chunk[:4] != b"data":
            continue
        if size - place < n_bytes < _LEAST_PLACEHOLDER:
            raise OSError(f"it is cut off after {size - place:,} of its {n_bytes:,} bytes")
        has_chunks = end < int.from_bytes(start[4:8], "little") <= size
        if has_chunks or file.read(3).upper() in (b"", b"TAG", b"ID3"):
            break
        file.seek(8)
        return b"RIFF\x08\0\0\0" + file.read(place - 12) + bytes(4)
    return b""


class _File(io.FileIO):
    header = b""  # read in place of the file's first bytes

    def readinto(self, buffer: Any) -> int:
        start, n_bytes = self.tell(), super().readinto(buffer) or 0
        if own := self.header[start : start + n_bytes]:
            buffer[: len(own)] = own
        return n_bytes


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or `read` seeks after each block, which garbles MP3, and fails in a FLAC from a pipe."""
        return False


class _Paged(np.ndarray):
    """A map of a file that gives back the pages of earlier slices, so memory never fills."""

    def __getitem__(self, index: Any) -> Any:
        pages: Any = self
        while isinstance(pages, np.ndarray):
            pages = pages.base
        if isinstance(pages, mmap.mmap) and hasattr(pages, "madvise"):
            pages.madvise(mmap.MADV_DONTNEED)
        return super().__getitem__(index)
