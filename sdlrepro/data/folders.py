"""Finding the samples in a folder. Needs the standard library alone."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

IMAGES = tuple(
    ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)
TABLES = (".csv", ".tsv")
TEXT = (".txt", ".dat")  # tables too, but in a folder they are more often notes
AUDIO = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff")
RECORDINGS = (*AUDIO, ".npy", *TABLES)
COLLECTIONS = (".ts", *TABLES, *TEXT, ".npz", ".mat")  # of several, the first is read

_LITTER = frozenset(
    {"__macosx", "@eadir", "$recycle.bin", "lost+found", "thumbs.db", "desktop.ini"}
    | {".ds_store", ".git", ".gitkeep", ".ipynb_checkpoints"}
)
_ROLES = ("train(ing)?", "test(ing)?", "val|valid|validation|dev")
_SIDE = re.compile(
    rf"^(.*[-_ ])?(?:{'|'.join(f'(?P<role{n}>{role})' for n, role in enumerate(_ROLES))})"
    r"\d*([-_ ]?(set|data|images))?$",
    re.IGNORECASE,
)
_UNLABELLED = re.compile(r"test|(test(ing)?[-_ ]?(set|data|images))|unlabell?ed", re.IGNORECASE)
_LAYOUT = "expected a folder for each class, or train/ and test/ that each hold such folders"
_KINDS_READ = f"these are read: {' '.join(IMAGES + RECORDINGS)}"

Family = Collection[str]  # the suffixes of files that may be samples of one data set


def image_files(path: str | Path) -> list[Path]:
    """Every file in a folder, at any depth, that a reader may open: images and all others."""
    return files_of(Path(path), IMAGES + RECORDINGS + COLLECTIONS)


def files_of(root: Path, family: Family) -> list[Path]:
    """At any depth. Hidden entries and system folders are left out."""
    return [
        file
        for file in _files_under(root)
        if file.suffix.lower() in family
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
    ]


def lying_in(root: Path, paths: Iterable[str]) -> set[Path]:
    """Those of the paths that are inside a folder, with all their files, as it would list them."""
    inside, found = root.resolve(), set[Path]()
    for path in map(Path, paths):
        # It may be a link that leads out of the folder, or one that leads into it.
        for real in (path.parent.resolve() / path.name, path.resolve()):
            if inside in real.parents:
                own = root / real.relative_to(inside)
                found |= {own, *(_files_under(own) if own.is_dir() else ())}
    return found


def samples_under(root: Path, families: Sequence[Family], but: Collection[Path] = ()) -> list[Path]:
    """The files of the first family that has any."""
    for family in families:
        if files := [file for file in files_of(root, family) if file not in but]:
            return files
    raise ValueError(f"{root}: no images or recordings; {_KINDS_READ}")


def split_files(root: Path, but: Collection[Path] = ()) -> list[Path]:
    """A training and a test file, as in the UCR archive, if that is how the folder is laid out."""
    for suffix in COLLECTIONS if not _subfolders(root, but) else ():
        files = [file for file in _entries(root, but) if file.suffix.lower() == suffix]
        files = [f for f in files if f.stem.lower().startswith(f"{root.name}_t".lower())] or files
        # Recordings may well have such names, and then there are several for one role.
        with suppress(ValueError):
            if None not in map(_role, files) and len(pair := _sides(root, files, bool)) == 2:
                return pair
    return []


def sets_in(path: str | Path) -> list[Path]:
    """The folders in a folder that each hold a set as the UCR archive does: Beef/Beef_TRAIN.tsv."""

    def is_set(folder: Path) -> bool:
        stems = {e.stem.lower() for e in _entries(folder) if e.suffix.lower() in COLLECTIONS}
        return any(f"{folder.name}_{side}".lower() in stems for side in ("train", "test"))

    return list(filter(is_set, _subfolders(Path(path)))) if Path(path).is_dir() else []


def split_folders(root: Path, but: Collection[Path]) -> list[Path]:
    """[train, test], [train] or else [root], for samples whose labels are in a file."""
    return _sides(root, _subfolders(root, but), bool) or [root]


def find_classes(
    root: Path, families: Sequence[Family], but: Collection[Path]
) -> list[dict[str, list[Path]]]:
    """The files of each class: [train, test] if the folder is split so, or else [all].

    They are those of the first family that each class has.
    """
    if sets := sets_in(root):
        raise ValueError(
            f"{root} holds data sets, and not classes. Give the source the `path` of one, such as "
            f"{root.name}/{sets[0].name}."
        )
    folders = _subfolders(root, but)
    # A train/ that holds no folders is just a class of that name.
    train, *_ = _sides(root, [f for f in folders if _subfolders(f)], lambda _: False) or [root]
    classes = set(map(_portable_name, _subfolders(train, but)))

    def is_labelled(folder: Path) -> bool:
        """Unlabelled samples lie loose, or in one folder with a name such as `unknown`."""
        names = set(map(_portable_name, _subfolders(folder)))
        return len(names) > 1 or bool(names & classes)

    if train == root:
        # The sides of a split differ only in their role, unlike freight_train and stress_test.
        stems = {_SIDE.sub(r"\1", folder.name).lower() for folder in folders}
        if len(folders) > 1 and len(stems) == 1 and {0} < set(map(_role, folders)):
            raise ValueError(
                f"{root}: {' and '.join(folder.name for folder in folders)} look like a split, and "
                f"not like classes; {_LAYOUT}. If a file lists the classes, name it as `labels`."
            )
        for folder in folders if len(folders) > 2 else ():
            if _UNLABELLED.fullmatch(folder.name):
                raise ValueError(
                    f"{folder}: this may be a class, or samples without labels. Rename it if it is "
                    "a class. If not, move it away, or name it as the source's `unlabelled`."
                )
    sides = [root] if train == root else _sides(root, folders, is_labelled)
    if train != root and len(folders) > 1 and not any(map(_role, folders)):
        raise ValueError(f"{_subfolders(train)[0]}: a folder inside a class; {_LAYOUT}")
    ends = [{file.suffix.lower() for file in _entries(folder)} for folder in _subfolders(train)]
    family = max(families, key=lambda family: sum(not own.isdisjoint(family) for own in ends))
    return [_classes(side, family, but, allow_empty=side != train) for side in sides]


def _role(entry: Path) -> int | None:
    """0 for names such as train, Training and Beef_TRAIN.tsv; 1 for test; 2 for validation."""
    found = _SIDE.fullmatch(entry.name if entry.is_dir() else entry.stem)
    return found and next(role for role in range(len(_ROLES)) if found[f"role{role}"])


def _sides(root: Path, entries: list[Path], is_labelled: Callable[[Path], bool]) -> list[Path]:
    """The entry to train on, if there is one, and then any to test on."""
    sides: list[Path] = []
    for role in range(len(_ROLES)):
        found = [e for e in entries if _role(e) == role and (not role or is_labelled(e))]
        plain = rf"({re.escape(root.name)}_)?({_ROLES[role]})"
        found = [e for e in found if re.fullmatch(plain, e.stem, re.IGNORECASE)] or found
        if len(found) > 1 and len(sides) < 2:
            raise ValueError(f"{root}: {found[0].name} and {found[1].name} have the same role.")
        sides += found
        if not sides:
            break
    return sides[:2]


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


def _classes(
    root: Path, family: Family, but: Collection[Path], allow_empty: bool
) -> dict[str, list[Path]]:
    classes = {}
    for folder in _subfolders(root, but):
        if nested := _subfolders(folder):
            raise ValueError(f"{nested[0]}: a folder inside a class; {_LAYOUT}")
        files = [file for file in _entries(folder) if file.suffix.lower() in family]
        if _portable_name(folder) in classes:
            raise ValueError(f"{folder}: two folders have this name, in different Unicode forms")
        if files:
            classes[_portable_name(folder)] = files
        elif not allow_empty:
            found = _by_suffix(_entries(folder)) or "nothing"
            raise ValueError(f"{folder}: no samples. It holds {found}; {_KINDS_READ}")
    if not classes:
        others = "or both a training and a test file, or `labels` in a file"
        raise ValueError(f"{root}: no classes found; {_LAYOUT}, {others}.")
    return classes


def _subfolders(folder: Path, but: Collection[Path] = ()) -> list[Path]:
    return [entry for entry in _entries(folder, but) if entry.is_dir()]


def _entries(folder: Path, but: Collection[Path] = ()) -> list[Path]:
    return [one for one in _listing(folder) if not one.name.startswith(".") and one not in but]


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
