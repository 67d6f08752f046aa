"""Reading gzip files of untrusted length, for the IDX and USPS readers."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sdlrepro._base.files import describe

_CHUNK_BYTES = 2**20


@contextmanager
def open_gzip(path: str | Path) -> Iterator[gzip.GzipFile]:
    """Open for reading; any read or parse error in the block becomes a ValueError naming `path`."""
    try:
        with gzip.GzipFile(path) as stream:
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: truncated, damaged or not a gzip file ({error})") from error
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {describe(error)}") from error


def read_at_most(stream: gzip.GzipFile, n_bytes: int) -> bytearray:
    """Like `stream.read(n_bytes)`, which would allocate `n_bytes` whatever the stream holds."""
    content = bytearray()
    while chunk := stream.read(min(_CHUNK_BYTES, n_bytes - len(content))):
        content += chunk
    return content
