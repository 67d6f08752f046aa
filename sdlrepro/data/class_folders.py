"""A source that is a folder with a file for each sample."""

import logging
import re
from collections.abc import Collection as Container
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data import folders
from sdlrepro.data.collection import Collection, Rate, check_size
from sdlrepro.data.files import read_single, read_sound
from sdlrepro.data.folders import AUDIO, IMAGES, RECORDINGS, TEXT
from sdlrepro.data.label_files import group_column, labels_of_files
from sdlrepro.data.options import ReadingOptions

log = logging.getLogger(__name__)

Labels = dict[Path, str]


def find_samples(root: Path, options: ReadingOptions, but: Container[Path]) -> list[Labels]:
    """Each file's class: [train, test] if the folder is split so, or else [all]."""
    families = [IMAGES, RECORDINGS, TEXT][options.kind == "series" :]
    if options.labels:
        sides = _listed(root, families, options, but)
    elif options.task == "novelty":
        sides = _normal_and_faulty(root, families, but)
    else:
        sides = [
            {file: name for name, files in classes.items() for file in files}
            for classes in folders.find_classes(root, families, but)
        ]
    folders.warn_of_left_out(root, [*but, *(file for side in sides for file in side)])
    return sides


def read_sides(root: Path, sides: list[Labels], options: ReadingOptions) -> list[list[Collection]]:
    sounds = [file for side in sides for file in side if file.suffix.lower() in AUDIO]
    rate, are_mixed = _common_rate(root, sounds, options) if sounds else (None, False)

    def read(file: Path) -> Collection:
        if file.suffix.lower() in AUDIO:
            return read_sound(file, options, rate, are_mixed)
        return read_single(file, options, None, options.colour, options.resize)

    return [_labelled(root, side, map(read, side), options) for side in sides]


def _common_rate(root: Path, files: list[Path], options: ReadingOptions) -> tuple[Rate, bool]:
    """The rate to train audio at, and whether the files' own rates differ."""
    from sdlrepro.data.audio import rate_and_channels  # it loads two C libraries

    rates, widths = np.array(list(map(rate_and_channels, files))).T
    if np.ptp(widths) and not options.channels:
        raise ValueError(
            f"{files[widths.argmax()]} has {widths.max()} channels, but {files[widths.argmin()]} "
            f"has {widths.min()}. "
            + options.advice(("channels", "mono", "to mix down"), ("channels", 1, "for the first"))
        )
    rate = Rate(options.rate or float(rates.min()))
    if are_mixed := not Rate(rates.min()).agrees_with(Rate(rates.max())):
        counts = zip(*np.unique(rates, return_counts=True), strict=True)
        log.warning(
            f"{root}: the sample rates differ ({', '.join(f'{n} at {r} Hz' for r, n in counts)}). "
            f"All are resampled to {'the lowest, ' * (not options.rate)}{rate.value:g} Hz, so that "
            "no rate gives a class away."
        )
    return rate, are_mixed


def _labelled(
    root: Path, labels: Labels, samples: Iterable[Collection], options: ReadingOptions
) -> list[Collection]:
    names, parts, n_values = [_relative(root, file) for file in labels], [], 0
    groups = _groups(root, names, options)
    for row, (part, label) in enumerate(zip(samples, labels.values(), strict=True)):
        n_values += (size := part.samples.size)
        check_size(root, len(labels) * size if part.kind == "image" else n_values)
        parts.append(
            replace(
                part,
                samples=np.array(part.samples),  # a copy, because a mapped file stays open
                ids=np.array([names[row]]),
                targets=np.array([label]),
                groups=None if groups is None else groups[row : row + 1],
            )
        )
    return parts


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
    root: Path, families: list, options: ReadingOptions, but: Container[Path]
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


def _normal_and_faulty(root: Path, families: list, but: Container[Path]) -> list[Labels]:
    """A file's label is its first folder. Training files need none."""
    sides: list[Labels] = []
    for side in folders.split_folders(root, but):
        paths = [file.relative_to(side) for file in folders.samples_under(side, families, but)]
        for path in (path for path in paths if sides and not path.parent.name):
            raise ValueError(f"{side / path}: put it in normal/, or in a folder for its fault.")
        sides.append({side / x: x.parts[0] if x.parent.name else "normal" for x in paths})
    return sides


def _relative(root: Path, file: Path) -> str:
    return folders.as_text(file.relative_to(root).as_posix())
