"""Why a model decides as it does: which atoms matched where, and what that did for an output.

What is explained is a `contrast` (n_outputs,), a weighted sum of the scores: one target, or a
class's logit less the mean of all. None stands for that of each sample's best class.
A feature that is above its usual value is credited with its excess times the contrast's slope, and
the matches that made it share that. Under a quadratic head, a match counts by its code times the
slope in that code. What a linear pool adds is put at the places whose values it measures.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sdlrepro.pooled.features import Pooled
from sdlrepro.pooled.geometry import Grid
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.pooling import Coding, rebinned
from sdlrepro.pooled.products import Products
from sdlrepro.pooled.targets import relative_to_mean
from sdlrepro.pooled.views import Signal


class Match(NamedTuple):
    atom: int  # among those of its size, or −1 for a stretch of the sample's own values
    size: int
    channel: int
    top: int
    bottom: int
    left: int
    right: int
    contribution: float
    band: tuple[float, ...] = (np.nan, np.nan)  # in a spectral view, in cycles per step


def evidence(model: PooledModel, inputs: np.ndarray, contrast: np.ndarray | None) -> np.ndarray:
    """(n, height, width): what the matches and values at each place add to the contrast."""
    traced, by_value = _trace(model, inputs, contrast, by_atom=False)
    maps = [_spread(coding, shares[..., 0]) for coding, shares in traced]
    return np.sum(maps + [own.sum(axis=3) for own in by_value], axis=0)


def best_matches(
    model: PooledModel, sample: np.ndarray, contrast: np.ndarray | None, n_matches: int
) -> list[Match]:
    """Of one sample (1, height, width, channels), the matches that add most to the contrast."""
    (traced, by_value), counted = _trace(model, sample, contrast, by_atom=True), dict[int, int]()
    matches = [match for [own] in by_value for match in _stretches(own, n_matches)]
    for size, (coding, shares) in zip(model.extractor.sizes, traced, strict=True):
        dictionary, boxes = coding.dictionary, coding.grid.boxes()
        first, n_atoms, view = counted.get(size, 0), len(dictionary.atoms), dictionary.view
        counted[size], energies = first + n_atoms, dictionary.patterns(sample.shape[3]) ** 2
        boxes[:, 2:] = np.minimum(boxes[:, 2:] * view.framing.hop, sample.shape[2])
        for atom, place, total in _runs(shares[0, :, :n_atoms].T, coding.grid, n_matches):
            channel, box = int(energies[atom].sum(axis=(0, 1)).argmax()), boxes[place].tolist()
            if view.signal == Signal.BANDS:  # the bands that hold most of the atom
                sums = energies[atom].sum(axis=(1, 2)).cumsum()
                box[:2] = np.searchsorted(sums, sums[-1] * np.array([0.1, 0.9])) + np.array([0, 1])
            top, bottom, left, right = box
            match = Match(first + atom, size, channel, top, bottom, left, right, total)
            if view.is_spectral:
                match = match._replace(band=tuple(view.framing.edges[[top, bottom]]))
            matches.append(match)
    return sorted(matches, key=lambda match: -match.contribution)[:n_matches]


def atom_merits(model: PooledModel, means: Pooled, contrasts: np.ndarray) -> np.ndarray:
    """What each atom adds to each output in its usual sample, (n_outputs, all atoms)."""
    extractor, (_, credits), merits = model.extractor, _credits(model, means, contrasts), []
    for dictionary, places in zip(extractor.dictionaries, extractor.places(), strict=True):
        merits.append(own := np.zeros((len(contrasts), n_atoms := len(dictionary.atoms))))
        for pool, columns in places.items():
            width = pool.pooling.size_for_atom(dictionary)
            own += credits[pool][:, columns][:, : n_atoms * width].reshape(*own.shape, width).sum(2)
    return np.hstack(merits)


def _trace(
    model: PooledModel, inputs: np.ndarray, contrast: np.ndarray | None, by_atom: bool
) -> tuple[Iterator[tuple[Coding, np.ndarray]], list[np.ndarray]]:
    """Each dictionary's `kernel.trace_back`, and what each value adds if a head is linear in it."""
    extractor = model.extractor
    pooled = extractor.pool(codings := list(extractor.code(inputs)))
    if contrast is None:
        contrast = relative_to_mean(len(model.intercepts))[model.logits(inputs, pooled).argmax(1)]
    slopes, credits = _credits(model, pooled, model.trust.of(inputs) * contrast)
    quadratic = {h.pool: slopes[h.pool] for h in model.heads if isinstance(h.expansion, Products)}
    traced = extractor.go_back(codings, quadratic, credits, by_atom)
    linear = [pool for pool in pooled if pool.pooling.is_linear]
    added = {p: slopes[p] * np.nan_to_num(pooled[p] - extractor.ranges[p][0]) for p in linear}
    maps = (
        rebinned(pool.pooling.locate(coding, added[pool][:, columns]), inputs.shape[1:3])
        for coding, places in zip(codings, extractor.places(), strict=True)
        for pool, columns in places.items()
        if pool in added
    )
    by_value = [sum(maps, np.zeros(inputs.shape))] if linear else []
    return zip(codings, (shares for _, shares in traced), strict=True), by_value


def _spread(coding: Coding, by_patch: np.ndarray) -> np.ndarray:
    """Onto the sample's own places, (n, height, width)."""
    maps, hop = coding.grid.spread(by_patch), coding.dictionary.view.framing.hop
    if hop == 1:
        return maps
    steps, width = (
        maps.sum(axis=1, keepdims=True).repeat(hop, 2) / hop,
        coding.batch.values.shape[2],
    )
    return np.pad(steps[..., :width], [(0, 0), (0, 0), (0, max(width - steps.shape[2], 0))])


def _stretches(by_value: np.ndarray, n_stretches: int) -> Iterator[Match]:
    """From (height, width, channels), the regions of adjacent values that add most."""
    regions, n = ndimage.label(by_value > 0, np.pad(np.ones((3, 3, 1)), [(0, 0), (0, 0), (1, 1)]))
    totals, boxes = ndimage.sum(by_value, regions, range(1, n + 1)), ndimage.find_objects(regions)
    for index in np.argsort(-totals, kind="stable")[:n_stretches]:
        (top, bottom), (left, right), (channel, _) = ((x.start, x.stop) for x in boxes[index])
        yield Match(-1, right - left, channel, top, bottom, left, right, float(totals[index]))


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
