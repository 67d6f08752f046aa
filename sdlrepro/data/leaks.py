"""Samples that must stay on one side of a split: copies, and the groups that a user names."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data.dataset import Dataset, class_name
from sdlrepro.data.names import meaning
from sdlrepro.data.splits import group_copies


def joined(rows: np.ndarray, named: np.ndarray | None) -> np.ndarray | None:
    """Groups (n_samples,) that part neither copies nor a `named` group. None if there are none."""
    copies = group_copies(rows)
    if named is None:
        return copies if copies.max() + 1 < len(rows) else None
    from sdlrepro.data.groups import join_groups  # SciPy is slow to import

    return join_groups(copies, np.unique(_keys(named), return_inverse=True)[1])


def with_groups(path: Path, data: Dataset, named: np.ndarray | None) -> Dataset:
    """Test samples that are training samples too are left out, and counted.

    `named` covers X_train and then X_test. Raises ValueError if one of its groups lies in both.
    """
    n_train, copies = len(data.y_train), group_copies([*data.X_train, *data.X_test])
    new = n_train + np.flatnonzero(~np.isin(copies[n_train:], copies[:n_train]))
    if not len(new):
        raise ValueError(f"{path}: every test sample is a copy of a training sample.")
    if (
        named is not None
        and (is_shared := np.isin((keys := _keys(named))[new], keys[:n_train])).any()
    ):
        row = new[is_shared.argmax()]
        raise ValueError(
            f"{path}: the group '{class_name(named[row])}' has training samples, and test samples "
            f"such as {data.inputs[row]}. Move it to one side, or give the data without a split."
        )
    kept, n_copies = np.r_[:n_train, new], len(copies) - n_train - len(new)
    groups = joined(copies[kept, None], None if named is None else named[kept])
    data = data.resplit(kept[:n_train], new)
    return replace(data, groups=groups, n_copies=n_copies, unlabelled=None)


def _keys(named: np.ndarray) -> np.ndarray:
    return np.array(list(map(meaning, named.tolist())))
