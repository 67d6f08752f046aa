"""Why a model decides as it does: which atoms matched where, and what that did for a class.

A class's logit is always taken relative to the mean of all. Under a linear head, a feature that is
above its usual value adds its excess times its slope, and the matches that made it share that.
Under any other head, a match counts by its code times the logit's slope in that code.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.pooled.features import Traced
from sdlrepro.pooled.geometry import Grid
from sdlrepro.pooled.model import PooledModel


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
    return np.sum([each.grid.spread(each.shares[..., 0]) for each in traced], axis=0)


def best_matches(
    model: PooledModel, sample: np.ndarray, classes: np.ndarray | None, n_matches: int
) -> list[Match]:
    """Of one sample (1, height, width, channels), the matches that do most for the class."""
    matches, counted = [], dict[int, int]()
    for dictionary, grid, _, shares in _trace(model, sample, classes, by_atom=True):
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


def atom_merits(model: PooledModel, class_means: np.ndarray | None) -> np.ndarray:
    """What each atom adds to the logit of each class's usual sample, (n_classes, all atoms).

    Without the classes' mean features, it is what the atom adds if it is used twice as much.
    """
    n_classes = len(model.head.bias)
    if class_means is None:
        class_means = np.tile(2 * model.usual_features, (n_classes, 1))
    by_scores = model.sharpness * (np.eye(n_classes) - 1 / n_classes)
    return np.hstack(model.extractor.sum_by_atom(_credits(model, class_means, by_scores)))


def _trace(
    model: PooledModel, inputs: np.ndarray, classes: np.ndarray | None, by_atom: bool
) -> Iterator[Traced]:
    extractor, head, n_classes = model.extractor, model.head, len(model.head.bias)
    coded = list(extractor.code(prepared := extractor.prepare(inputs)))
    features = extractor.features(prepared, coded)
    if classes is None:
        classes = head.scores(features).argmax(axis=1)
    chosen = (classes[:, None] == np.arange(n_classes)) - 1 / n_classes
    by_scores = model.gains(inputs)[:, None] * chosen
    if head.terms:
        return extractor.trace_back(prepared, coded, head.trace_back(features, by_scores), by_atom)
    return extractor.share_out(prepared, coded, _credits(model, features, by_scores), by_atom)


def _credits(model: PooledModel, features: np.ndarray, by_scores: np.ndarray) -> np.ndarray:
    excess = np.maximum(model.head.centred(features)[:, : features.shape[1]], 0)
    return excess * model.head.trace_back(features, by_scores)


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
