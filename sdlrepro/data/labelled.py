"""From samples with labels to a `Dataset`: the split, the classes, and what may not cross it."""

from dataclasses import replace

import numpy as np

from sdlrepro.data.collection import Collection, joined, numbered
from sdlrepro.data.conforming import conform
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.forms import find_schema
from sdlrepro.data.names import class_name, meaning
from sdlrepro.data.options import Keys, Task
from sdlrepro.data.scale import blocks
from sdlrepro.data.schema import Schema
from sdlrepro.data.splits import group_copies, hold_out
from sdlrepro.data.targets import NORMAL_OR_FAULT
from sdlrepro.data.windows import ends_held_out, lone_note, parted_in_time

MIN_TRAIN_PER_CLASS = 2
_FEWEST_TO_CENTRE = 16

_Arrays = tuple[np.ndarray, np.ndarray]  # samples and their labels


def from_whole(source: object, whole: _Arrays, test_fraction: float, seed: int) -> Dataset:
    """A built-in set, with `test_fraction` of each class held out."""
    schema, samples = _built_in(source, whole, "X")
    return assembled(source, schema, *drawn_split(source, samples, test_fraction, seed))


def from_split(source: object, train: _Arrays, test: _Arrays) -> Dataset:
    """A built-in set, with its published split."""
    schema, samples = _built_in(source, train, "X_train")
    others = conform(
        [replace(numbered(test[0], "X_test", source), targets=test[1])], schema, Keys()
    )
    return replace(assembled(source, schema, samples, others), is_given_split=True)


def drawn_split(
    source: object,
    samples: Collection,
    test_fraction: float,
    seed: int,
    groups: np.ndarray | None = None,
    task: Task = "classification",
) -> tuple[Collection, Collection]:
    """The test set has `test_fraction` of each class, or less if too few would be left."""
    if not 0 < test_fraction < 1:
        raise ValueError(f"{source}: test_fraction must lie between 0 and 1, not {test_fraction}")
    y = np.zeros(len(samples), int)
    if task != "regression":
        _trainable_classes(source, y := _labels(samples), MIN_TRAIN_PER_CLASS)

    def count(n: int) -> int:
        if samples.recordings is not None:  # n may count recordings, and one is much to train on
            return min(max(round(test_fraction * n), 1), n - 1)
        return min(round(test_fraction * n), n - MIN_TRAIN_PER_CLASS)

    if groups is not None and samples.recordings is not None:
        groups = parted_in_time(replace(samples, targets=y), groups)
        samples = replace(samples, groups=groups)
    if not (held := hold_out(y, count, np.random.default_rng(seed), groups)).any():
        n_distinct = len(y if groups is None else np.unique(groups))
        raise ValueError(
            f"{source}: {n_distinct} distinct samples or groups leave none to test on "
            f"at test_fraction {test_fraction}"
        )
    held = ends_held_out(samples, held)
    return samples[~held], samples[held]


def assembled(
    source: object,
    schema: Schema,
    train: Collection,
    test: Collection,
    task: Task = "classification",
) -> Dataset:
    """Any classes are numbered, and put into the schema."""
    if task != "classification":
        samples = joined([train, test] if test else [train])
        if task == "regression" and not np.ptp(y := _labels(samples)[: len(train)]):
            raise ValueError(f"{source}: every training target is {y[0]:g}.")
        schema = replace(schema, classes=[*NORMAL_OR_FAULT] if task == "novelty" else [])
        return Dataset(samples, len(train), schema, task=task)
    if (_labels(train).dtype.kind == "U") != (_labels(test).dtype.kind == "U"):
        raise ValueError(f"{source}: y_train and y_test must both be numbers or both be strings")
    # Some sets of the UCR archive have one training sample of a class.
    classes, samples = _trainable_classes(source, _labels(train), 1), joined([train, test])
    if len(unseen := np.setdiff1d(_labels(test), classes)):
        raise ValueError(f"{source}: test class '{class_name(unseen[0])}' has no training samples")
    samples = replace(samples, targets=np.searchsorted(classes, _labels(samples)).astype(np.int64))
    return Dataset(samples, len(train), replace(schema, classes=classes.tolist()))


def numbered_groups(samples: Collection) -> np.ndarray | None:
    """Groups (n_samples,) that part neither copies nor a user's group. None if there are none."""
    copies = group_copies(samples.samples)
    if samples.groups is None:
        return copies if copies.max() + 1 < len(samples) else None
    from sdlrepro.data.groups import join_groups  # SciPy is slow to import

    return join_groups(copies, np.unique(_keys(samples.groups), return_inverse=True)[1])


def without_leaks(source: object, data: Dataset) -> Dataset:
    """Test samples that are training samples too are left out, and the groups are numbered.

    Raises ValueError if a group lies on both sides.
    """
    n_train, copies = data.n_train, group_copies(data.samples.samples)
    new = n_train + np.flatnonzero(~np.isin(copies[n_train:], copies[:n_train]))
    if len(copies) > n_train and not len(new):
        raise ValueError(f"{source}: every test sample is a copy of a training sample.")
    if data.groups is not None:
        keys = _keys(data.groups)
        for row in new[np.isin(keys[new], keys[:n_train])]:
            raise ValueError(
                f"{source}: the group '{class_name(data.groups[row])}' has training samples, and "
                f"test samples such as {data.inputs[row]}. Move it to one side, or give the data "
                "without a split."
            )
    n_copies = len(copies) - n_train - len(new)
    kept = data.samples[np.r_[:n_train, new]] if n_copies else data.samples
    return replace(data, samples=replace(kept, groups=numbered_groups(kept)), n_copies=n_copies)


def census(data: Dataset) -> str:
    """What was read, and how."""
    targets = f"with targets from {data.y.min():g} to {data.y.max():g}"
    if names := data.class_names:
        counts = zip(names, np.bincount(data.y, minlength=len(names)), strict=True)
        targets = f"in {len(names)} classes ({', '.join(f'{name}: {n:,}' for name, n in counts)})"
    copies = f". Left out {data.n_copies:,} test samples that are copies of training samples"
    groups = "" if data.groups is None else f" and {len(np.unique(data.groups)):,} groups"
    unlabelled = f", {len(data.unlabelled):,} unlabelled" if data.unlabelled else ""
    form = str(data.schema).replace("up to", f"{data.samples.lengths.min():,} to", 1)
    lone = lone_note(data.split_recordings)
    n_gaps = sum(np.count_nonzero(np.isnan(x)) for x in blocks(data.samples.samples))
    return (
        f"{data.n_train:,} training{unlabelled} and {len(data.y_test):,} test samples, read as "
        f"{form}{f' with {n_gaps:,} values missing' * bool(n_gaps)}, {targets}"
        f"{groups}{copies * (data.n_copies > 0)}{lone and f'.{lone}'}"
    )


def check_centring(source: object, data: Dataset) -> None:
    """Refuse to centre, by default, samples that may be tables' rows and have few features."""
    if not data.schema.kind and (n_features := data.schema.n_features) < _FEWEST_TO_CENTRE:
        raise ValueError(
            f"{source} has only {n_features} features, and centring each sample would lose much "
            "of them. Give the source `preprocess: normalize` or `null`, and "
            "`standardize: true` if its features have different units."
        )


def _built_in(source: object, arrays: _Arrays, key: str) -> tuple[Schema, Collection]:
    X, y = arrays
    if len(X) != len(y):
        raise ValueError(f"{source}: {key} has {len(X):,} samples, but there are {len(y):,} labels")
    part = replace(numbered(X.astype(np.float32, copy=False), key, source), targets=y)
    schema, samples = find_schema([part], Keys(), "image" if X.ndim > 2 else None)
    return replace(schema, dtype="float32"), samples


def _labels(samples: Collection) -> np.ndarray:
    if samples.targets is None:
        raise ValueError(f"{samples.source} has no labels.")
    return samples.targets


def _keys(groups: np.ndarray) -> np.ndarray:
    return np.array(list(map(meaning, groups.tolist())))


def _trainable_classes(source: object, y: np.ndarray, least: int) -> np.ndarray:
    classes, counts = np.unique(y, return_counts=True)
    rarest = class_name(classes[counts.argmin()])
    if len(classes) < 2:
        raise ValueError(f"{source}: only one class, '{rarest}'; at least two are needed")
    if counts.min() < least:
        raise ValueError(
            f"{source}: class '{rarest}' has only {counts.min()} sample to train on; "
            f"each class needs at least {least}"
        )
    return classes
