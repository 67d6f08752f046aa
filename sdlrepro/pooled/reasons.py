"""Why a model decides as it does: which atoms matched where, and what that did for a class.

A class's logit is always taken relative to the mean of all. A feature that is above its usual value
is credited with its excess times the logit's slope, and the matches that made it share that.
Under a quadratic head, a match counts by its code times the logit's slope in that code.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.pooled.features import Pooled
from sdlrepro.pooled.geometry import Grid
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.pooling import Coding
from sdlrepro.pooled.products import Products


class Match(NamedTuple):
    atom: int  # among those of its size
    size: int
    channel: int
    top: int
    bottom: int
    left: int
    right: int
    contribution: float


def evidence(model: PooledModel, inputs: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """(n, height, width): what the matches at each place do for a class, or for the best one."""
    traced = _trace(model, inputs, classes, by_atom=False)
    return np.sum([coding.grid.spread(shares[..., 0]) for coding, shares in traced], axis=0)


def best_matches(
    model: PooledModel, sample: np.ndarray, classes: np.ndarray | None, n_matches: int
) -> list[Match]:
    """Of one sample (1, height, width, channels), the matches that do most for the class."""
    matches, counted = [], dict[int, int]()
    for coding, shares in _trace(model, sample, classes, by_atom=True):
        dictionary, grid = coding.dictionary, coding.grid
        size, n_atoms, boxes = dictionary.scale.size, len(dictionary.atoms), grid.boxes()
        first = counted.get(size, 0)
        counted[size] = first + n_atoms
        channels = np.sum(dictionary.patterns() ** 2, axis=(1, 2)).argmax(axis=1).tolist()
        for atom, place, total in _runs(shares[0, :, :n_atoms].T, grid, n_matches):
            top, bottom, left, right = boxes[place].tolist()
            matches.append(
                Match(first + atom, size, channels[atom], top, bottom, left, right, total)
            )
    return sorted(matches, key=lambda match: -match.contribution)[:n_matches]


def atom_merits(model: PooledModel, class_means: Pooled) -> np.ndarray:
    """What each atom adds to the logit of each class's usual sample, (n_classes, all atoms)."""
    extractor, n_classes, merits = model.extractor, len(model.intercepts), []
    _, credits = _credits(model, class_means, np.eye(n_classes) - 1 / n_classes)
    for dictionary, places in zip(extractor.dictionaries, extractor.places(), strict=True):
        merits.append(own := np.zeros((n_classes, n_atoms := len(dictionary.atoms))))
        for pool, columns in places.items():
            width = pool.pooling.size_for_atom(dictionary)
            own += credits[pool][:, columns][:, : n_atoms * width].reshape(*own.shape, width).sum(2)
    return np.hstack(merits)


def _trace(
    model: PooledModel, inputs: np.ndarray, classes: np.ndarray | None, by_atom: bool
) -> Iterator[tuple[Coding, np.ndarray]]:
    """For each dictionary, its patches' shares, as `kernel.trace_back` gives them."""
    extractor, n_classes = model.extractor, len(model.intercepts)
    pooled = extractor.pool(codings := list(extractor.code(inputs)))
    if classes is None:
        classes = model.logits(inputs, pooled).argmax(axis=1)
    chosen = (classes[:, None] == np.arange(n_classes)) - 1 / n_classes
    slopes, credits = _credits(model, pooled, model.trust.of(inputs) * chosen)
    quadratic = {h.pool: slopes[h.pool] for h in model.heads if isinstance(h.expansion, Products)}
    traced = extractor.go_back(codings, quadratic, credits, by_atom)
    return zip(codings, (shares for _, shares in traced), strict=True)


def _credits(model: PooledModel, pooled: Pooled, by_scores: np.ndarray) -> tuple[Pooled, Pooled]:
    """The slopes in the features, and the features' credits."""
    slopes = {pool: np.zeros(own.shape) for pool, own in pooled.items()}
    for head in model.heads:
        slopes[head.pool] += head.trace_back(pooled, by_scores)
    usual = {pool: own[0] for pool, own in model.extractor.ranges.items()}
    return slopes, {p: slopes[p] * np.fmax(own - usual[p], 0) for p, own in pooled.items()}


def _runs(shares: np.ndarray, grid: Grid, n_runs: int) -> Iterator[tuple[int, int, float]]:
    """An atom that matches at adjacent places has matched once, where its share is largest.

    From shares (k, n_patches), the atom, place and total of the runs whose totals are highest.
    """
    maps, [places] = grid.as_map(shares), grid.as_map(np.arange(len(grid))[None])
    runs, _ = ndimage.label(maps, np.pad(np.ones((1, 3, 3)), [(1, 1), (0, 0), (0, 0)]))
    atoms, rows, columns = where = np.nonzero(runs)
    owners, values = runs[where] - 1, maps[where].astype(float)
    totals = np.bincount(owners, values)
    for run in np.argsort(-totals, kind="stable")[:n_runs]:
        if totals[run] > 0:
            best = np.where(owners == run, values, -np.inf).argmax()
            yield int(atoms[best]), int(places[rows[best], columns[best]]), float(totals[run])
