"""Why a model decides as it does: which atoms matched where, and what that did for a class.

A class's logit is always taken relative to the mean of all. A feature that is above its usual value
adds its excess times its slope to the logit, and that is shared among the matches that made it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.features import Traced
from sdlrepro.pooled.model import PooledModel


class Match(NamedTuple):
    atom: int  # among those of its size
    size: int
    channel: int
    start: int
    stop: int
    contribution: float


def evidence(model: PooledModel, inputs: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """(n, height, width): what the matches at each place do for a class, or for the best one.

    Under a head that is not linear, this is how fast the logit grows as the codes there do.
    """
    traced = _trace(model, inputs, classes, as_rates=not model.head.is_linear, by_atom=False)
    return np.sum([each.grid.spread(each.shares[..., 0]) for each in traced], axis=0)


def best_matches(
    model: PooledModel, series: np.ndarray, classes: np.ndarray | None, n_matches: int
) -> list[Match]:
    """Of one series (1, 1, length, channels), the matches that add most to the class's logit."""
    matches, counted = [], dict[int, int]()
    for dictionary, grid, _, shares in _trace(model, series, classes, False, by_atom=True):
        size, n_atoms = dictionary.scale.size, len(dictionary.atoms)
        first = counted.get(size, 0)
        counted[size] = first + n_atoms
        channels = np.sum(dictionary.patterns() ** 2, axis=(1, 2)).argmax(axis=1)
        spans = np.clip(grid.spans(), 0, series.shape[2])
        for atom, place, total in _runs(shares[0, :, :n_atoms].T, n_matches):
            start, stop = spans[:, place].tolist()
            matches.append(Match(first + atom, size, int(channels[atom]), start, stop, total))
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
    model: PooledModel,
    inputs: np.ndarray,
    classes: np.ndarray | None,
    as_rates: bool,
    by_atom: bool,
) -> Iterator[Traced]:
    extractor, head, n_classes = model.extractor, model.head, len(model.head.bias)
    coded = list(extractor.code(prepared := extractor.prepare(inputs)))
    features = extractor.features(prepared, coded)
    if classes is None:
        classes = head.scores(features).argmax(axis=1)
    chosen = (classes[:, None] == np.arange(n_classes)) - 1 / n_classes
    by_scores = model.gains(inputs)[:, None] * chosen
    if as_rates:
        return extractor.trace_back(prepared, coded, head.trace_back(features, by_scores))
    return extractor.share_out(prepared, coded, _credits(model, features, by_scores), by_atom)


def _credits(model: PooledModel, features: np.ndarray, by_scores: np.ndarray) -> np.ndarray:
    excess = np.maximum(model.head.centred(features)[:, : features.shape[1]], 0)
    return excess * model.head.trace_back(features, by_scores)


def _runs(shares: np.ndarray, n_runs: int) -> Iterator[tuple[int, int, float]]:
    """An atom that matches at adjacent places has matched once, where its share is largest.

    From shares (k, n_patches), the atom, place and total of the runs whose totals are highest.
    """
    atoms, places = np.nonzero(shares)
    values = shares[atoms, places].astype(float)
    is_first = (np.diff(atoms, prepend=-1) != 0) | (np.diff(places, prepend=-2) != 1)
    ends = np.r_[np.flatnonzero(is_first), len(values)]
    totals = np.bincount(np.cumsum(is_first) - 1, values)
    for run in np.argsort(-totals, kind="stable")[:n_runs]:
        if totals[run] > 0:
            best = ends[run] + values[ends[run] : ends[run + 1]].argmax()
            yield int(atoms[best]), int(places[best]), float(totals[run])
