"""Turning users' labels into class numbers, and holding some samples out."""

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from sdlrepro.data import splits
from sdlrepro.data.groups import join_groups
from sdlrepro.data.names import meaning
from sdlrepro.learning.task import Task


def encode_labels(y: np.ndarray, semi_supervised: bool) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each sample's index into them; −1 for an unlabelled sample."""
    known = np.ones(len(y), dtype=bool)
    if semi_supervised:
        # Among strings, NumPy and CSV readers turn −1 into "-1" or "-1.0".
        known = np.array([meaning(label) != "-1" for label in y.tolist()])
        # Other types cannot hold −1: bytes make 255 of it, and single letters "-".
        if y.dtype.kind in "uU" and known.all() and (lost := np.array(-1).astype(y.dtype)) in y:
            raise ValueError(
                f"y has the label {lost.item()!r}, as −1 becomes in {y.dtype}. Convert y with "
                "`astype(int)` or `astype(object)` before you mark the unlabelled samples."
            )
    if not known.any():
        raise ValueError("Every sample is unlabelled; at least two classes are needed.")
    # Repeated, or one label for each class would be taken for the targets of a regression.
    check_classification_targets(np.resize(y[known], len(y)))
    codes = np.full(len(y), -1)
    classes, codes[known] = np.unique(y[known], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed.")
    return classes, codes


def encode_known_labels(y: np.ndarray, classes: np.ndarray, name: str) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    for label in y.tolist():
        if label not in numbers:
            raise ValueError(f"{name} has the label {label!r}, which y lacks.")
    return np.array([numbers[label] for label in y.tolist()], dtype=int)


def hold_out(task: Task, fraction: float, rng: np.random.Generator) -> Task:
    """Move a share of each class to `held_out`: rounded down, but at least one of two or more.

    Copies stay on one side, and so does each group. If nothing is moved, return `task`.
    """
    groups = join_groups(splits.group_copies(task.train.X), task.groups)
    held = splits.hold_out(task.train.y, lambda n: max(int(fraction * n), n > 1), rng, groups)
    if not held.any():
        return task
    return task._replace(train=task.train.take(~held), held_out=task.train.take(held), groups=None)
