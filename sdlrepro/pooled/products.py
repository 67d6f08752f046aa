"""The quadratic head: which features occur together.

Features are maps over a square grid of windows. Each neighbourhood of windows is projected on a few
axes and normalised, which gives a vector u. The products uuᵀ are summed over each quarter of the
grid, so a pattern of patterns counts alike wherever it lies in that quarter.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.simd import LANES, load, multiply, multiply_add, splat, store, zero

_LEAST_ENERGY = 0.1  # a vector much shorter than its root is not scaled up


class Products(NamedTuple):
    """An `Expansion`. If all features count as maps of one window, its head is a plain uᵀAu."""

    centre: np.ndarray  # (n_features,)
    axes: np.ndarray  # (n_maps, side, side, r) for neighbourhoods of side × side windows

    def expand(self, features: np.ndarray) -> np.ndarray:
        return products(project(features - self.centre, self.axes)[0])

    def trace_back(self, features: np.ndarray, by_expanded: np.ndarray) -> np.ndarray:
        u, norms = project(features - self.centre, self.axes)
        (n, n_places, rank), (n_maps, side, *_) = u.shape, self.axes.shape
        regions, (places, factors) = _regions(n_places), _unpacking(rank)
        by_products = by_expanded.reshape(n, len(regions), -1)
        by_u, factors = np.zeros_like(u), (factors / math.sqrt(regions.size)).astype(u.dtype)
        for region, own in zip(regions, by_products.swapaxes(0, 1), strict=True):
            by_u[:, region] += u[:, region] @ (own.take(places, axis=1) * factors)
        count = math.isqrt(n_places)
        by_sums = ((by_u - u * np.vecdot(by_u, u)[..., None]) / norms).reshape(n, count, count, -1)
        by_parts = np.zeros((n, count + side - 1, count + side - 1, side, side, rank), u.dtype)
        for down, across in np.ndindex(side, side):
            by_parts[:, down : down + count, across : across + count, down, across] = by_sums
        by_windows = by_parts.reshape(-1, side * side * rank) @ self.axes.reshape(n_maps, -1).T
        return by_windows.reshape(n, -1, n_maps).mT.reshape(n, -1)


def project(centred: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each neighbourhood's u (n, n_places, r), of about unit norm, and what it was divided by."""
    (n, n_features), (n_maps, side, _, rank) = centred.shape, axes.shape
    grid = math.isqrt(n_features // n_maps)
    by_window, count = centred.astype(axes.dtype).reshape(n, n_maps, -1).mT, grid - side + 1
    # One product for each sample rounds alike in any batch. With one window that would be slow.
    parts = (by_window if grid > 1 else by_window[:, 0]) @ axes.reshape(n_maps, -1)
    parts = parts.reshape(n, grid, grid, side, side, rank)
    sums = np.zeros((n, count, count, rank), parts.dtype)
    for down, across in np.ndindex(side, side):
        sums += parts[:, down : down + count, across : across + count, down, across]
    sums = sums.reshape(n, count * count, rank)
    norms = np.sqrt(np.vecdot(sums, sums) + _LEAST_ENERGY)[..., None]
    return sums / norms, norms


def count_products(n_places: int, rank: int) -> int:
    return len(_regions(n_places)) * rank * (rank + 1) // 2


def products(u: np.ndarray, room: np.ndarray | None = None, first: int = 0) -> np.ndarray:
    """From u (n, n_places, r), the lower triangle of each quarter's Σuuᵀ, normalised.

    Entries off the diagonal are multiplied by √2, which keeps the matrices' inner products.
    They are written to `room` from column `first` on, and spoil the 16 columns after them.
    """
    (n, n_places, rank), size = u.shape, count_products(*u.shape[1:])
    room = np.empty((n, size + LANES), u.dtype) if room is None else room
    padded = np.zeros((n, n_places, rank + LANES), u.dtype)
    padded[..., :rank] = u
    _multiply(padded, _regions(n_places), room, first)
    return room[:, first : first + size]


@cache
def _unpacking(rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each entry (r, r) of a matrix lies in its triangle, and what doubles the entry."""
    low, high = np.sort(np.indices((rank, rank)), axis=0)
    return high * (high + 1) // 2 + low, np.where(low == high, 2, math.sqrt(2))


@cache
def _regions(n_places: int) -> np.ndarray:
    """The places (n_regions, n_members) in each quarter. A middle row or column is in two."""
    count = math.isqrt(n_places)
    grid, half = np.arange(n_places).reshape(count, count), -(-count // 2)
    halves = [slice(half), slice(-half, None)][:count]
    return np.array([grid[down, across].ravel() for down in halves for across in halves])


@kernel
def _multiply(u: np.ndarray, regions: np.ndarray, packed: np.ndarray, first: int) -> None:
    """A row of a triangle is written in whole vectors, and the next row overwrites the excess."""
    real = u.dtype.type
    gain = splat(real(np.sqrt(2 / regions.size)))
    for sample in range(len(u)):
        own, filled = packed[sample], first
        for region in regions:
            for row in range(u.shape[2] - LANES):
                for start in range(0, row + 1, LANES):
                    sums = zero(own)
                    for place in region:
                        vector = u[sample, np.uintp(place)]
                        sums = multiply_add(splat(vector[row]), load(vector, start), sums)
                    store(own, filled + start, multiply(sums, gain))
                filled += row + 1
                own[filled - 1] *= real(np.sqrt(0.5))
