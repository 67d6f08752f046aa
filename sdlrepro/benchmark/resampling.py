"""The splits of a comparison. Each depends only on the data, the seed and its own number."""

import numpy as np

from sdlrepro.benchmark.runs import Draw
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.splits import Split, assign_folds, hold_out, stratified_order
from sdlrepro.pipeline.identity import derive_seed

_LEAST_PER_CLASS = 2  # to train on, and to validate


def draw_split(data: Dataset, draw: Draw) -> Split:
    """Rows of the training and test samples, joined in that order. No group has rows in both."""
    y, groups = data.strata, data.groups
    repeat, fold = divmod(draw.number, draw.folds or 1)
    seed, is_test = derive_seed(draw.seed, repeat), np.arange(len(y)) >= data.n_train
    tests_on_the_rest = draw.n_per_class and not (
        draw.folds or draw.keeps_split or data.is_given_split
    )
    if draw.folds:
        order = stratified_order(y, seed)
        own_groups = None if groups is None else groups[order]
        is_test[order] = assign_folds(y[order], draw.folds, own_groups) == fold
    elif tests_on_the_rest:
        is_test[:] = False
    elif repeat and not draw.keeps_split:
        is_test = _redrawn(y, is_test, groups, np.random.default_rng(seed))

    train = np.flatnonzero(~is_test)
    if draw.n_per_class:
        train = _few(train, y, groups, draw.n_per_class, np.random.default_rng([seed, 1]))
    if tests_on_the_rest:
        units = np.arange(len(y)) if groups is None else groups
        is_test = ~np.isin(units, units[train])

    counts = np.bincount(y[train], minlength=y.max() + 1)
    # Some sets of the UCR archive come with one training sample of a class.
    own_counts = np.bincount(y[: data.n_train], minlength=len(counts))
    needed = draw.n_per_class or min(_LEAST_PER_CLASS, own_counts.min())
    if counts.min() < needed:
        which = f" of class {data.class_names[counts.argmin()]!r}" if data.class_names else ""
        raise ValueError(
            f"split {draw.number} has {counts.min()} training samples{which}, and needs {needed}."
        )
    if not is_test.any():
        raise ValueError(f"split {draw.number} leaves no sample to test on.")
    return Split(train, np.flatnonzero(is_test))


def _redrawn(
    y: np.ndarray, is_test: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Another test set, with as many samples of each class as this one, as far as groups allow."""
    if groups is not None:
        share = is_test.mean()
        return hold_out(y, lambda n: min(max(round(share * n), 1), n - 1), rng, groups)
    drawn = is_test.copy()
    for label in np.unique(y):
        drawn[y == label] = rng.permutation(is_test[y == label])
    return drawn


def _few(
    rows: np.ndarray, y: np.ndarray, groups: np.ndarray | None, n: int, rng: np.random.Generator
) -> np.ndarray:
    """n rows of each class, from few groups. A larger n only adds to those of a smaller one."""
    rows = rng.permutation(rows)
    if groups is not None:
        names, places = np.unique(groups[rows], return_inverse=True)
        rows = rows[np.argsort(rng.permutation(len(names))[places], kind="stable")]
    return np.sort(np.concatenate([rows[y[rows] == label][:n] for label in np.unique(y)]))
