"""How unlike the training samples a sample is, beside how unlike the others each of those was.

Two measures count. One finds a new class among the known ones: the distance from some training
samples' features, over their own from their neighbours, and the distance of the scores from a
class's. The other finds what is far from everything: the plain distance from the nearest sample.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.pooled.features import Pool, Pooled
from sdlrepro.pooled.pooling import Pooling
from sdlrepro.pooled.scaling import Moments, scaled
from sdlrepro.pooled.tails import fit_tail
from sdlrepro.pooled.targets import Targets

N_SUMS = 1024  # that stand for any number of features
_N_EXEMPLARS, _N_NEIGHBOURS = 512, 3
_NEAR = 1e-3  # a squared distance that counts as none; features have a mean square of 1
_LOCALITY = 0.75  # the power of an exemplar's own distance by which one from it is divided
_SURE = 0.05  # a squared distance of the scores that counts as none
_HIGH = 0.97  # above this quantile, the plain distance decides
_WELL_BEYOND, _FAR = 1.7, 0.004  # far is this many times that, and so rare among ordinary samples


class Sketch(NamedTuple):
    """One pool's features of the training samples `rows`: a count sketch keeps distances."""

    rows: np.ndarray
    gains: np.ndarray  # (m,) with random signs
    sums: np.ndarray  # (n, N_SUMS)


class Strangeness(NamedTuple):
    gains: Pooled
    exemplars: np.ndarray  # (n, N_SUMS)
    squares: np.ndarray  # (n,) their squared norms
    radii: np.ndarray  # (n,)
    unit: np.ndarray  # (n_outputs + 1,) the intercepts, and the logits' factor; 0 for numbers
    limits: np.ndarray  # (2,) the plain distances from which those decide, and a sample is far
    held_out: np.ndarray  # (m,) the strangeness of held-out training samples, rising

    def of(self, pooled: Pooled, ranges: Pooled, logits: np.ndarray) -> np.ndarray:
        """(n, 2): the share of held-out samples that were less strange, and 1 if it is far."""
        sums = [scaled(pooled[p], ranges[p][0], own, "f", N_SUMS) for p, own in self.gains.items()]
        distances = _distances(np.sum(sums, axis=0), self.exemplars, self.squares)
        ranks = np.searchsorted(self.held_out, self.measure(distances, logits))
        return np.c_[ranks / len(self.held_out), distances.min(axis=1) > self.limits[1]]

    def measure(self, distances: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """The heads aim at +1 or more for a sample's class, and at −1 or less for the others."""
        scores, plain = (logits - self.unit[:-1]) * self.unit[-1], distances.min(axis=1)
        signs = np.where(np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None], 1, -1)
        doubts = np.sum(np.maximum(1 - signs * scores, 0) ** 2, axis=1)
        local = np.min(distances / self.radii, axis=1) * np.sqrt(doubts + _SURE)
        return np.where(plain > self.limits[0], plain, -1 / local)


def sketch(features: np.ndarray, moments: Moments, rows: np.ndarray) -> Sketch:
    gains = moments.gains(Pooling.damping)
    gains *= np.random.default_rng(len(gains)).choice([-1, 1], len(gains))
    gains /= max(np.linalg.norm(gains * moments.spreads), 1)
    sums = scaled(features[:_N_EXEMPLARS], moments.means, gains, np.float32, N_SUMS)
    return Sketch(rows[:_N_EXEMPLARS], gains.astype(np.float32), sums)


def fit_strangeness(
    sketches: dict[Pool, Sketch],
    weights: dict[Pool, float],
    targets: Targets,
    logits: np.ndarray,
    unit: np.ndarray,
) -> Strangeness:
    """From each pool's say in the decision, and all training samples' held-out logits, or NaN."""
    rows = next(iter(sketches.values())).rows
    pools = [
        p for p, own in sketches.items() if (own.rows[: len(rows)] == rows[: len(own.rows)]).all()
    ]
    rows = rows[: min(len(sketches[pool].rows) for pool in pools)]
    says = np.array([weights[pool] for pool in pools]) + 1e-9
    shares = dict(zip(pools, np.sqrt(0.9 * says / says.sum() + 0.1 / len(says)), strict=True))
    exemplars = np.sum([shares[p] * sketches[p].sums[: len(rows)] for p in pools], axis=0)
    groups = targets.groups[rows] if np.ptp(targets.groups[rows]) else np.arange(len(rows))
    squares = np.vecdot(exemplars := exemplars.astype(np.float32), exemplars)
    distances = _distances(exemplars, exemplars, squares)
    distances[groups[:, None] == groups] = np.inf
    # A held-out group has no part in the radii that it is measured by.
    order = np.argsort(distances, axis=1)
    ordered, owners = np.take_along_axis(distances, order, axis=1), groups[order]
    reach = _N_NEIGHBOURS + np.unique(groups, return_counts=True)[1].max()

    def radii(group: np.ndarray | int) -> np.ndarray:
        is_near = (owners[:, :reach] != group) & np.isfinite(ordered[:, :reach])
        is_near &= is_near.cumsum(axis=1) <= _N_NEIGHBOURS
        sums, counts = np.sum(ordered[:, :reach], axis=1, where=is_near), is_near.sum(axis=1)
        return np.where(counts, sums / counts.clip(1), ordered[:, 0]) ** _LOCALITY

    without = radii(-1)
    for near in owners.T[:_N_NEIGHBOURS]:
        without = np.where(groups[:, None] == near, radii(near[:, None]), without)
    if np.isnan(logits[rows]).any(axis=1).all():
        logits, unit = np.zeros(logits.shape), 0 * unit
    tail = fit_tail(np.log(ordered[:, 0]), has_strays=True)
    high, rare = np.quantile(ordered[:, 0], _HIGH), tail.score_of(np.log(_FAR * len(rows)))
    limits = np.array([high, max(np.exp(rare), _WELL_BEYOND * high)])
    gains = {pool: (share * sketches[pool].gains).astype("f") for pool, share in shares.items()}
    draft = Strangeness(gains, exemplars, squares, without, unit, limits, np.zeros(0))
    values = draft.measure(distances, logits[rows])
    return draft._replace(radii=radii(-1), held_out=np.sort(values[~np.isnan(logits[rows, 0])]))


def _distances(sums: np.ndarray, exemplars: np.ndarray, squares: np.ndarray) -> np.ndarray:
    both = np.vecdot(sums, sums)[:, None] + squares
    return (both - 2 * (sums @ exemplars.T)).clip(0).astype(float) + _NEAR
