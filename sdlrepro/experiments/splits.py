"""Seeded folds and subsamples of a training set, as index arrays."""

import math

import numpy as np

from sdlrepro.specs import Folds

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


def draw_folds(y: np.ndarray, folds: Folds) -> list[Fold]:
    """Stratified folds, each cut down to a stratified subsample. Classes may be of any size ≥ 2."""
    rows = subsample(y, folds.max_samples, folds.seed) if folds.max_samples else np.arange(len(y))
    if len(rows) < folds.n_folds:
        raise ValueError(f"{len(rows)} training samples are too few for {folds.n_folds} folds.")
    order = rows[stratified_order(y[rows], folds.seed)]
    dealt = np.empty(len(order), dtype=int)
    dealt[np.argsort(y[order], kind="stable")] = np.arange(len(order)) % folds.n_folds
    n_train = folds.max_train and max(folds.max_train, len(np.unique(y)))
    result = []
    for fold in range(folds.n_folds):
        rest = order[dealt != fold]
        # Each fold shuffles anew, or all would train on the same first samples.
        rest = rest[stratified_order(y[rest], folds.seed + 1 + fold)]
        result.append((rest[:n_train], order[dealt == fold][: folds.max_validation]))
    enough = folds.min_validation and math.ceil(folds.min_validation / len(result[0][1]))
    return result[:enough][: folds.max_used]
