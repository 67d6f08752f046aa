"""Every stratified split of the package, as seeded index arrays.

scikit-learn's splitters refuse a class with fewer samples than folds, and would deal the published
runs other samples. Where a function takes `groups` (n_samples,), a group stays on one side, and
every class stays in training. If all groups are alike (one size, one class each), each counts as a
sample. Otherwise the classes' shares are met as nearly as whole groups allow.
"""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    train: np.ndarray
    held_out: np.ndarray


class _Content(NamedTuple):
    """Of one group."""

    classes: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True)
class Folds:
    """How a training set is split for validation. A cap of None is no cap."""

    n_folds: int
    seed: int
    max_samples: int | None = None  # before the split
    max_train: int | None = None  # in each fold
    max_validation: int | None = None
    max_used: int | None = None  # use only this many folds,
    min_validation: int | None = None  # or only as many as validate on this many samples


def group_copies(samples: Iterable[np.ndarray]) -> np.ndarray:
    """Groups (n_samples,) of equal samples, numbered in the order in which they first appear."""
    numbers: dict[bytes, int] = {}
    # Adding zero turns −0 into 0.
    keys = (hashlib.sha256((sample + 0).tobytes()).digest() for sample in samples)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def hold_out(
    y: np.ndarray,
    count: Callable[[int], int],
    rng: np.random.Generator,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """A mask (n_samples,) of `count(n)` random samples from each class of n."""
    firsts, places = _representatives(len(y), groups)
    if not _are_alike(y, firsts, places):
        return _hold_out_unlike(y, places, count, rng)[places]
    held = np.zeros(len(firsts), dtype=bool)
    for label in np.unique(y[firsts]):
        members = rng.permutation(np.flatnonzero(y[firsts] == label))
        held[members[: max(count(len(members)), 0)]] = True
    return held[places]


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


def draw_folds(y: np.ndarray, folds: Folds, groups: np.ndarray | None = None) -> list[Split]:
    """Stratified folds, each cut down to a stratified subsample. Classes may be of any size.

    With fewer samples or groups than folds, there are fewer folds.
    """
    rows = subsample(y, folds.max_samples, folds.seed) if folds.max_samples else np.arange(len(y))
    order = rows[stratified_order(y[rows], folds.seed)]
    dealt = assign_folds(y[order], folds.n_folds, None if groups is None else groups[order])
    if not (used := np.unique(dealt[dealt >= 0]).tolist()):
        n_distinct = len(rows if groups is None else np.unique(groups[rows]))
        raise ValueError(f"{n_distinct} training samples or groups are too few to validate on.")
    n_train = folds.max_train and max(folds.max_train, len(np.unique(y)))
    result = []
    for fold in used:
        rest = order[dealt != fold]
        # Each fold shuffles anew, or all would train on the same first samples.
        rest = rest[stratified_order(y[rest], folds.seed + 1 + fold)]
        result.append(Split(rest[:n_train], order[dealt == fold][: folds.max_validation]))
    enough = folds.min_validation and math.ceil(folds.min_validation / len(result[0].held_out))
    return result[:enough][: folds.max_used]


def shuffled_folds(y: np.ndarray, n_folds: int, groups: np.ndarray, seed: int) -> np.ndarray:
    """`assign_folds`, dealt in a random order."""
    order, folds = stratified_order(y, seed), np.empty(len(y), dtype=int)
    folds[order] = assign_folds(y[order], n_folds, groups[order])
    return folds


def assign_folds(y: np.ndarray, n_folds: int, groups: np.ndarray | None = None) -> np.ndarray:
    """The fold (n_samples,) that holds each sample out, dealt class by class in the given order.

    It is −1 for the samples of a class that one fold would otherwise hold out whole.
    """
    firsts, places = _representatives(len(y), groups)
    if _are_alike(y, firsts, places):
        dealt = np.empty(len(firsts), dtype=int)
        dealt[np.argsort(y[firsts], kind="stable")] = np.arange(len(firsts)) % n_folds
    else:
        dealt = _deal_unlike(y, places, n_folds)
    for label in np.unique(y):
        if np.ptp(dealt[own := places[y == label]]) == 0:
            dealt[own] = -1
    return dealt[places]


def _representatives(n_samples: int, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The row of each group's first member, in order, and each sample's place among those."""
    groups = np.arange(n_samples) if groups is None else groups
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.unique(firsts[places], return_inverse=True)


def _are_alike(y: np.ndarray, firsts: np.ndarray, places: np.ndarray) -> bool:
    return len(np.unique(np.bincount(places))) < 2 and np.array_equal(y[firsts][places], y)


def _contents(y: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, list[_Content]]:
    """The size of each class, and what each group holds."""
    _, classes, totals = np.unique(y, return_inverse=True, return_counts=True)
    pairs, counts = np.unique(places * len(totals) + classes, return_counts=True)
    cuts = np.flatnonzero(np.diff(pairs // len(totals))) + 1
    return totals, list(map(_Content, np.split(pairs % len(totals), cuts), np.split(counts, cuts)))


def _hold_out_unlike(
    y: np.ndarray, places: np.ndarray, count: Callable[[int], int], rng: np.random.Generator
) -> np.ndarray:
    """A mask (n_groups,): random groups that fit, and then those that come nearer by going over."""
    totals, contents = _contents(y, places)
    due = np.array([max(count(n), 0) for n in totals.tolist()], dtype=int)
    most = np.minimum(np.maximum(due, totals - 2), totals - 1)  # training keeps two, if it can
    held, taken = np.zeros(len(contents), dtype=bool), np.zeros_like(due)

    def take_if_room(group: int, room: np.ndarray) -> None:
        classes, counts = contents[group]
        if not held[group] and (taken[classes] + counts <= room[classes]).all():
            held[group] = True
            taken[classes] += counts

    order = rng.permutation(len(contents))
    for group in order:
        take_if_room(group, np.minimum(due, most))
    for group in order:
        classes, counts = contents[group]
        # The change in Σ (taken − due)²/total.
        if counts / totals[classes] @ (counts + 2 * (taken[classes] - due[classes])) < 0:
            take_if_room(group, most)
    # A class whose groups are all larger than its due gives up the smallest.
    for group in order[np.argsort(np.bincount(places)[order], kind="stable")]:
        classes = contents[group].classes
        if ((taken[classes] == 0) & (due[classes] > 0)).any():
            take_if_room(group, most)
    return held


def _deal_unlike(y: np.ndarray, places: np.ndarray, n_folds: int) -> np.ndarray:
    """Folds (n_groups,): largest first, each group joins the fold that has least of its classes."""
    totals, contents = _contents(y, places)
    dealt, shares = np.empty(len(contents), dtype=int), np.zeros((n_folds, len(totals)))
    sizes, filled = np.bincount(places), np.zeros(n_folds, dtype=int)
    for group in np.argsort(-sizes, kind="stable"):
        classes, counts = contents[group]
        own = counts / totals[classes]
        dealt[group] = fold = np.lexsort((filled, shares[:, classes] @ own))[0]
        shares[fold, classes] += own
        filled[fold] += sizes[group]
    return dealt
