"""A space in which near samples are alike, and each sample's nearest neighbours there."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sdlrepro._base.threads import in_threads

SAMPLES_FOR_AXES = 2000
_AXES = (32, 300)  # the fewest and the most
_EXPLAINED = 0.99  # of the variance
_DAMPING = 1e-3  # of the largest variance, is added to each
_HEIGHT = 3  # of the points' plane above the origin, in spreads along an average axis
_CELL = 400  # points on average
_MAX_CELLS = 256
_CANDIDATES = 16  # for each point that a cell has on average
_ROUNDS = 4  # of k-means
_QUERIES = 256  # at a time


class Embedding(NamedTuple):
    centre: np.ndarray  # (n_features,)
    axes: np.ndarray  # (n_features, n_axes)

    def points(self, features: np.ndarray) -> np.ndarray:
        """Unit vectors (n, n_axes + 1), float32. A feature that is NaN is taken to be usual.

        Directions say more than distances do. The last coordinate keeps apart the samples that
        lie in one direction from the centre, as many do where there are few features.
        """
        projected = (np.nan_to_num(features - self.centre) @ self.axes).astype(np.float32)
        height = _HEIGHT / np.sqrt(projected.shape[1])
        return normalize(np.pad(projected, [(0, 0), (0, 1)], constant_values=height))


def find_embedding(features: np.ndarray, blocks: list[slice], seed: int) -> Embedding:
    """Principal axes of a few thousand samples (n, n_features), half-way to whitening.

    Each of the `blocks` of columns counts equally, and other columns do not count.
    """
    centre, gains = np.zeros((2, features.shape[1]))
    columns = np.concatenate([np.arange(len(centre))[block] for block in blocks])
    parts = []
    for block in blocks:
        own = features[:, block].astype(np.float64)
        centre[block] = np.nansum(own, axis=0) / np.sum(own == own, axis=0).clip(1)
        own = np.nan_to_num(own - centre[block], copy=False)
        gains[block] = 1 / (np.linalg.norm(own) or np.inf)
        parts.append((own * gains[block]).astype(np.float32))
    scaled = np.hstack(parts)
    _, roots, directions = randomized_svd(scaled, _AXES[1], n_iter=2, random_state=seed)
    sums = roots.astype(np.float64) ** 2
    n_axes = max(np.searchsorted(sums.cumsum(), _EXPLAINED * len(blocks)) + 1, _AXES[0])
    factors = (sums[:n_axes] + (_DAMPING * sums[0] or 1)) ** -0.25
    factors /= np.sqrt(sums[:n_axes] @ factors**2 / len(features)) or 1
    axes = np.zeros((len(centre), len(factors)))
    axes[columns] = gains[columns, None] * directions[:n_axes].T * factors
    return Embedding(centre.astype(features.dtype), axes.astype(features.dtype))


def nearest(
    points: np.ndarray, k: int, rng: np.random.Generator, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows (n, k) of about the k nearest other unit vectors, and their squared distances.

    k-means cuts the points into cells. A point is compared only with those in and around its cell,
    so the time is linear up to 100,000 points. Up to 6,400, the answer is exact.
    """
    n_cells = min(len(points) // _CELL, _MAX_CELLS) if len(points) > _CANDIDATES * _CELL else 1
    n_candidates = min(_CANDIDATES * len(points) // n_cells, len(points))
    closeness = _centres(points, n_cells, rng) @ points.T
    homes = closeness.argmax(axis=0)
    closeness -= closeness.max(axis=0)
    rows, squares = np.empty((len(points), k), int), np.empty((len(points), k), np.float32)

    def search(cell: int) -> None:
        around = np.argpartition(closeness[cell], -n_candidates)[-n_candidates:]
        members, candidates = np.flatnonzero(homes == cell), points[around].T
        for first in range(0, len(members), _QUERIES):
            own = members[first : first + _QUERIES]
            cosines = points[own] @ candidates
            cosines[own[:, None] == around] = -np.inf
            best = np.argpartition(cosines, -k, axis=1)[:, -k:]
            rows[own], squares[own] = around[best], 2 - 2 * np.take_along_axis(cosines, best, 1)

    list(in_threads(search, range(n_cells), n_jobs))
    return rows, squares.clip(0)


def _centres(points: np.ndarray, n_cells: int, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means. scikit-learn's own threads would make its result vary."""
    sample = points[rng.permutation(len(points))[: 50 * n_cells]]
    centres, shape = sample[:n_cells], (n_cells, len(sample))
    for _ in range(_ROUNDS):
        places = ((centres @ sample.T).argmax(axis=0), np.arange(len(sample)))
        centres = normalize(sparse.csr_array((np.ones(len(sample), "f"), places), shape) @ sample)
    return centres
