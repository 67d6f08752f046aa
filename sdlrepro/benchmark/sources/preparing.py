"""From a source's files, or its download, to a prepared data set."""

import logging
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from sdlrepro._base.files import MAX_NPZ_BYTES
from sdlrepro._base.importing import import_named
from sdlrepro._base.values import Options
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.labelled import census, check_centring


def prepare(
    raw: str | None,
    files: list[str],
    within: str | None,
    code: list[str],
    test_fraction: float,
    seed: int,
    options: Options,
    centred_unasked: bool,
) -> Dataset:
    """`raw` is the folder of the downloads. `code` ends with the reader, which takes `options`."""
    with TemporaryDirectory() as folder:
        path: str | Path = raw or next(iter(files), "")  # a bundled set has neither
        if within:
            path = unpacked(next(Path(path).glob("[!.]*")), within, Path(folder))
        data = import_named(code[-1])(path, test_fraction, seed, **options)
    if centred_unasked:
        check_centring(path, data)
    # Users should see at once what their files gave.
    level = logging.WARNING if files or within else logging.INFO
    logging.getLogger("sdlrepro").log(level, census(data))
    return data


def unpacked(download: Path, path: str, folder: Path) -> Path:
    """What `path` names in a zip archive, which is unpacked into the empty `folder`.

    The path "." is the archive's only file or folder, or else all of it. Any other download is the
    data themselves, and `path` may give it a name that tells its format.
    """
    if zipfile.is_zipfile(download):
        try:
            with zipfile.ZipFile(download) as archive:
                if not all(
                    name.endswith(".npy") and "/" not in name for name in archive.namelist()
                ):
                    return _from_archive(archive, path, folder)
        except (zipfile.BadZipFile, RuntimeError) as error:  # the second if it is encrypted
            raise ValueError(f"{download.name} cannot be unpacked: {error}") from error
    return download if path == "." else Path(shutil.copyfile(download, folder / Path(path).name))


def _from_archive(archive: zipfile.ZipFile, path: str, folder: Path) -> Path:
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_NPZ_BYTES:
        raise ValueError(f"the archive unpacks to {size:,} bytes; the limit is {MAX_NPZ_BYTES:,}.")
    archive.extractall(folder)
    entries = [
        one for one in sorted(folder.iterdir()) if not one.name.startswith((".", "__MACOSX"))
    ]
    if not (folder / path).exists():
        names = ", ".join(entry.name for entry in entries[:10])
        raise ValueError(f"the archive has no {path!r}. It holds {names}.")
    return entries[0] if path == "." and len(entries) == 1 else folder / path
