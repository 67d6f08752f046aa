"""Finding the images in a folder of classes. Needs the standard library alone."""

import unicodedata
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)
_SYSTEM_FOLDERS = frozenset({"__macosx", "@eadir", "$recycle.bin", "lost+found"})
_LAYOUT = "expected a folder of images per class, or train/ and test/ that each hold such folders"

FilesByClass = dict[str, list[Path]]


def image_files(path: str | Path) -> list[Path]:
    """The files that `load_image_folder(path, ...)` reads, in the order in which it reads them."""
    return [file for part in find_images(path) for files in part.values() for file in files]


def find_images(path: str | Path) -> list[FilesByClass]:
    """The images of each class: [train, test] if the folder is split so, or else [all].

    Hidden entries, system folders and files without an image suffix are ignored.
    """
    root = Path(path)
    folders = {folder.name.lower(): folder for folder in _subfolders(root)}
    # A train/ that holds no folders is just a class of that name.
    if {"train", "test"} <= folders.keys() and _subfolders(folders["train"]):
        return [_classes(folders["train"]), _classes(folders["test"], allow_empty=True)]
    return [_classes(root)]


def _classes(root: Path, allow_empty: bool = False) -> FilesByClass:
    classes = {}
    for folder in _subfolders(root):
        if nested := _subfolders(folder):
            raise ValueError(f"{nested[0]}: a folder inside a class; {_LAYOUT}")
        files = [file for file in _entries(folder) if file.suffix.lower() in IMAGE_SUFFIXES]
        if files:
            classes[_portable_name(folder)] = files
        elif not allow_empty:
            raise ValueError(f"{folder}: no images ({' '.join(sorted(IMAGE_SUFFIXES))})")
    if not classes:
        raise ValueError(f"{root}: no classes found; {_LAYOUT}")
    return classes


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=_portable_name)
    except OSError as error:
        raise ValueError(f"{folder}: cannot list the folder: {error.strerror}") from error
    return [
        entry
        for entry in entries
        if not entry.name.startswith(".") and entry.name.lower() not in _SYSTEM_FOLDERS
    ]


def _portable_name(path: Path) -> str:
    # macOS may store an accented letter as two code points, which would sort elsewhere.
    return unicodedata.normalize("NFC", path.name)
