"""Seeded folds and subsamples of a training set, as index arrays."""

import math

import numpy as np

Fold = tuple[np.ndarray, np.ndarray]  # rows to train on, rows to validate on


def stratified_order(y: np.ndarray, seed: int) -> np.ndarray:
    """A shuffle whose every prefix has the classes in proportion, after one sample of each."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    position = np.empty(len(y))
    for label in np.unique(y):
        members = y[shuffled] == label
        position[members] = np.arange(members.sum()) / members.sum()
    return shuffled[np.argsort(position, kind="stable")]


def subsample(y: np.ndarray, size: int | None, seed: int) -> np.ndarray:
    """A stratified subsample, extended where needed to keep two samples of each class."""
    order = stratified_order(y, seed)
    kept = np.arange(len(y)) < (size or len(y))
    for label in np.unique(y):
        kept[np.flatnonzero(y[order] == label)[:2]] = True
    return order[kept]


def folds(
    y: np.ndarray,
    n_folds: int,
    seed: int,
    max_train: int | None = None,
    max_validation: int | None = None,
) -> list[Fold]:
    """Stratified folds, each cut down to a stratified subsample. Classes may be of any size ≥ 2."""
    if len(y) < n_folds:
        raise ValueError(f"{len(y)} training samples are too few for {n_folds} folds.")
    order = stratified_order(y, seed)
    dealt = np.empty(len(y), dtype=int)
    dealt[np.argsort(y[order], kind="stable")] = np.arange(len(y)) % n_folds
    result = []
    for fold in range(n_folds):
        rest = order[dealt != fold]
        # Each fold shuffles anew, or all would train on the same first samples.
        rest = rest[stratified_order(y[rest], seed + 1 + fold)]
        kept = max_train and max(max_train, len(np.unique(y)))
        result.append((rest[:kept], order[dealt == fold][:max_validation]))
    return result


def enough_folds(all_folds: list[Fold], n_validation: int) -> list[Fold]:
    """The first folds, as many as it takes to validate on `n_validation` samples."""
    return all_folds[: math.ceil(n_validation / len(all_folds[0][1]))]
