"""A source that is a folder with a file for each sample."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data import folders, suffixes
from sdlrepro.data.formats import Wanted, format_of
from sdlrepro.data.label_files import group_column, labels_of_files
from sdlrepro.data.labelled import check_size
from sdlrepro.data.options import ReadingOptions
from sdlrepro.data.parts import Part
from sdlrepro.data.singles import Single, gathered

Labels = dict[Path, str]


def find_samples(root: Path, options: ReadingOptions, but: Collection[Path]) -> list[Labels]:
    """Each file's class: [train, test] if the folder is split so, or else [all]."""
    families = [suffixes.IMAGES, suffixes.RECORDINGS, suffixes.TEXT][options.kind == "series" :]
    if options.labels:
        sides = _listed(root, families, options, but)
    else:
        sides = [
            {file: name for name, files in classes.items() for file in files}
            for classes in folders.find_classes(root, families, but)
        ]
    folders.warn_of_left_out(root, [*but, *(file for side in sides for file in side)])
    return sides


def read_samples(root: Path, labels: Labels, options: ReadingOptions) -> Part:
    files, singles, n_values = list(labels), list[Single](), 0
    wanted = Wanted(options.colour, options.resize, options.ignore)
    for file in files:
        read = format_of(file).single
        assert read
        single = read(file, wanted)
        # A copy, because a mapped file stays open.
        singles.append(
            single._replace(values=np.array(single.values, copy=not single.kind or None))
        )
        n_values += single.values.size
        check_size(root, len(files) * single.values.size if single.kind == "image" else n_values)
        if single.kind == "image" and single.values.shape != singles[0].values.shape:
            sizes = ("{1}×{0}".format(*one.values.shape) for one in (single, singles[0]))
            raise ValueError(
                f"{file} is {next(sizes)} pixels, but {files[0]} is {next(sizes)}. "
                "Give the source `resize: [height, width]`."
            )
    names = [_relative(root, file) for file in files]
    part = replace(gathered(files, singles, root), names=names, labels=np.array([*labels.values()]))
    return replace(part, groups=_groups(root, names, options))


def _groups(root: Path, names: list[str], options: ReadingOptions) -> np.ndarray | None:
    """From a column in the file of labels, or else from a pattern in the files' names."""
    if (pattern := options.groups) is None:
        return None
    if listed := group_column(options):
        return np.array(labels_of_files(listed, names))
    groups = []
    for name in names:
        try:
            found = re.search(pattern, name if "/" in pattern else name.rpartition("/")[2])
        except re.error as error:
            raise ValueError(f"{root}: `groups` is not a regular expression: {error}") from error
        if not found:
            raise ValueError(f"{root}: the pattern {pattern} of `groups` does not match {name}.")
        groups.append(" ".join(filter(None, found.groups())) or found[0])
    return np.array(groups)


def _listed(
    root: Path, families: list, options: ReadingOptions, but: Collection[Path]
) -> list[Labels]:
    sides = [
        folders.samples_under(side, families, but) for side in folders.split_folders(root, but)
    ]
    files = [file for side in sides for file in side]
    found = labels_of_files(options, [_relative(root, file) for file in files])
    labels = {file: label for file, label in zip(files, found, strict=True) if label is not None}
    # A test set without any label is left out.
    sides = [sides[0], *(side for side in sides[1:] if labels.keys() & side)]
    if missing := [file for side in sides for file in side if file not in labels]:
        raise ValueError(f"{options.labels} has no label for {len(missing)} files: {missing[0]} …")
    return [{file: labels[file] for file in side} for side in sides]


def _relative(root: Path, file: Path) -> str:
    return folders.as_text(file.relative_to(root).as_posix())
