"""Finding a user's data in the one file that was downloaded for them."""

import shutil
import zipfile
from pathlib import Path

from sdlrepro._base.files import MAX_NPZ_BYTES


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
