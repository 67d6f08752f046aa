"""Finding the images in a folder of classes. Needs the standard library alone."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)
_LITTER = frozenset(
    {"__macosx", "@eadir", "$recycle.bin", "lost+found", "thumbs.db", "desktop.ini"}
    | {".ds_store", ".git", ".gitkeep", ".ipynb_checkpoints"}
)
_LAYOUT = "expected a folder of images per class, or train/ and test/ that each hold such folders"
_KINDS_READ = f"the images that are read end in {' '.join(sorted(IMAGE_SUFFIXES))}"

FilesByClass = dict[str, list[Path]]


def image_files(path: str | Path) -> list[Path]:
    """The files that `load_image_folder(path, ...)` reads, in the order in which it reads them."""
    return [file for part in find_images(path) for files in part.values() for file in files]


def find_images(path: str | Path) -> list[FilesByClass]:
    """The images of each class: [train, test] if the folder is split so, or else [all].

    Hidden entries, system folders and files without an image suffix are left out.
    """
    root = Path(path)
    folders = {folder.name.lower(): folder for folder in _subfolders(root)}
    # A train/ that holds no folders is just a class of that name.
    if {"train", "test"} <= folders.keys() and _subfolders(folders["train"]):
        return [_classes(folders["train"]), _classes(folders["test"], allow_empty=True)]
    return [_classes(root)]


def images_under(path: str | Path) -> list[Path]:
    """Every image in a folder, at any depth, for a model to classify."""
    root = Path(path)
    files = [
        file
        for file in _files_under(root)
        if file.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
    ]
    if not files:
        raise ValueError(f"{root}: no images; {_KINDS_READ}")
    warn_of_left_out(root, files)
    return files


def warn_of_left_out(path: str | Path, used: Collection[Path]) -> None:
    """Name the files in a folder that were not used, other than what systems leave lying about."""
    root = Path(path)
    if unused := sorted(set(_files_under(root)).difference(used)):
        names = ", ".join(as_text(str(file.relative_to(root))) for file in unused[:5])
        more = ", …" * (len(unused) > 5)
        log.warning("%s: left out %s: %s%s", root, _by_suffix(unused), names, more)


def _by_suffix(files: Collection[Path]) -> str:
    counts = Counter(file.suffix or "other" for file in files)
    return " and ".join(f"{n} {kind} file{'s' * (n > 1)}" for kind, n in counts.most_common())


def _files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, but not round in circles."""
    if (real := folder.resolve()) not in above:
        for entry in _listing(folder):
            yield from _files_under(entry, (*above, real)) if entry.is_dir() else [entry]


def _classes(root: Path, allow_empty: bool = False) -> FilesByClass:
    classes = {}
    for folder in _subfolders(root):
        if nested := _subfolders(folder):
            raise ValueError(f"{nested[0]}: a folder inside a class; {_LAYOUT}")
        files = [file for file in _entries(folder) if file.suffix.lower() in IMAGE_SUFFIXES]
        if _portable_name(folder) in classes:
            raise ValueError(f"{folder}: two folders have this name, in different Unicode forms")
        if files:
            classes[_portable_name(folder)] = files
        elif not allow_empty:
            found = _by_suffix(_entries(folder)) or "nothing"
            raise ValueError(f"{folder}: no images. It holds {found}; {_KINDS_READ}")
    if not classes:
        raise ValueError(f"{root}: no classes found; {_LAYOUT}")
    return classes


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[Path]:
    return [entry for entry in _listing(folder) if not entry.name.startswith(".")]


def _listing(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=_portable_name)
    except OSError as error:
        raise ValueError(f"{folder}: cannot list the folder: {error.strerror}") from error
    return [
        entry
        for entry in entries
        if not entry.name.startswith("._") and entry.name.lower() not in _LITTER
    ]


def as_text(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 spelled out."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _portable_name(path: Path) -> str:
    # macOS may store an accented letter as two code points, which would sort elsewhere.
    return unicodedata.normalize("NFC", as_text(path.name))
