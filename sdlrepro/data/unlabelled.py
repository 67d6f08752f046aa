"""A source's samples without labels."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdlrepro.data.dataset import Dataset
from sdlrepro.data.inputs import read_inputs
from sdlrepro.data.labelled import check_size
from sdlrepro.data.series import padded
from sdlrepro.data.splits import group_copies

log = logging.getLogger(__name__)


def with_unlabelled(data: Dataset, path: Path) -> Dataset:
    """Add the samples at `path`, read as `predict` would read them. `data` is not standardised.

    Copies of labelled samples are left out, since some split may validate or test on any of those.
    """
    if "-1" in data.class_names:
        raise ValueError(
            f"{path}: the labelled samples have a class -1, which also stands for no label. "
            "Move such samples to `unlabelled`, or rename the class if it is a real one."
        )
    width, blocks, n_cut = data.X_train.shape[1], [], 0
    n_values = data.X_train.size + data.X_test.size
    for _, rows in read_inputs([path], data.reading):
        n_cut += (~np.isnan(rows[:, width:])).any(axis=1).sum()
        check_size(path, n_values := n_values + len(rows) * width, data.reading.dtype)
        blocks.append(padded(rows[:, :width], width))
    X = np.concatenate(blocks)
    X = X[~np.isnan(X).all(axis=1)]  # a series may have had values only where it was cut

    # The NaN of a gap and that of padding need not have the same bits.
    every = (row for part in (data.X_train, data.X_test, X) for row in part)
    copies = group_copies(np.where(np.isnan(row), np.inf, row) for row in every)
    is_new = ~np.isin(copies[len(data.inputs) :], copies[: len(data.inputs)])
    if not is_new.any():
        raise ValueError(f"{path}: every unlabelled sample is a copy of a labelled one.")
    if not is_new.all():
        log.warning("%s: left out %d copies of labelled samples.", path, (~is_new).sum())
    if n_cut:
        log.warning("%s: cut %d series to the length of the longest labelled one.", path, n_cut)
    return replace(data, unlabelled=X[is_new])
