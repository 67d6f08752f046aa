"""Writing files that are whole or absent, and reading NumPy's files that may be damaged."""

import math
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

MAX_NPZ_BYTES = 4 * 2**30
_MAX_DEFLATE_RATIO = 1032


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds, and is removed if not.

    It keeps the suffix, from which many writers infer the format. Missing folders are created.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile: its files are private, whatever the umask says.
    temporary = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_npz(path: str | Path, arrays: Mapping[str, Any]) -> None:
    """Write an uncompressed .npz to exactly `path`, atomically and without pickle."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_npz(path: str | Path, max_bytes: int = MAX_NPZ_BYTES) -> dict[str, np.ndarray]:
    """Read every array of an .npz file, without pickle.

    All sizes are checked before any array is allocated. Raises ValueError if the file is
    missing or damaged, or unpacks to more than `max_bytes`.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            total = sum(member.file_size for member in members)
            if total > max_bytes:
                raise ValueError(f"it unpacks to {total:,} bytes; the limit is {max_bytes:,}")
            for member in members:
                _check_member(archive, member, Path(path).stat().st_size)
            return {m.filename.removesuffix(".npy"): _read_member(archive, m) for m in members}
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path}: truncated, damaged or not an .npz file ({error})") from error
    except MemoryError:
        raise
    # zipfile, its codecs and NumPy's header parser raise a dozen unrelated types on damaged input.
    except Exception as error:
        raise ValueError(f"{path}: cannot be read as an .npz file: {describe(error)}") from error


def read_npy(path: Path) -> np.ndarray:
    """The file is mapped, so nothing is allocated for the size that its header claims."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    # NumPy's header parser raises many unrelated types on damaged input.
    except Exception as error:
        raise ValueError(f"{path}: cannot be read as a .npy file: {describe(error)}") from error


def describe(error: BaseException) -> str:
    """The cause of an error, without the number and the file name that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _check_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, archive_bytes: int) -> None:
    name = member.filename
    expansion = 1 if member.compress_type == zipfile.ZIP_STORED else _MAX_DEFLATE_RATIO
    if member.file_size > expansion * min(member.compress_size, archive_bytes):
        raise ValueError(f"{name} claims {member.file_size:,} bytes, more than the file can hold")
    with archive.open(member) as stream:
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
        held = member.file_size - stream.tell()
    if dtype.hasobject:
        raise ValueError(
            f"{name} holds Python objects, which need pickle; "
            "save it with .astype(float) or .astype(str)"
        )
    # Equality, because zipfile checks the CRC only of a member that is read to its end.
    claimed = math.prod(shape) * max(dtype.itemsize, 1)
    if claimed != held:
        raise ValueError(f"the header of {name} claims {claimed:,} bytes, but it holds {held:,}")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)
