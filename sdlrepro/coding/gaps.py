"""Rows of G = DᵀD over the features that one signal has.

Each signal with missing values has a G of its own. A coder needs only the rows of the atoms that
it takes, so each is computed when its atom enters.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import allocating, inlined
from sdlrepro.coding.simd import LANES, load, multiply_add, splat, store, zero

_LINE = 8  # doubles in a cache line
NO_GAPS = (np.zeros((0, 0), bool), np.zeros((0, 0)))  # for a kernel's `mask` and `columns`


class Gaps(NamedTuple):
    """Which values a block of signals has. Without a mask, the arrays are empty."""

    mask: np.ndarray  # (n_samples, n_features) true where observed
    columns: np.ndarray  # (n_features, stride) Dᵀ, padded with zeros
    features: np.ndarray  # (n_features,) begins with those that the present signal has
    size: np.ndarray  # (1,) how many they are


def padded(rows: np.ndarray) -> np.ndarray:
    """A float64 copy whose rows begin cache lines, and end in zeros beyond a whole vector."""
    # The extra line keeps rows from competing for the same sets of the cache.
    stride = -(-rows.shape[1] // LANES) * LANES + _LINE
    flat = np.zeros(len(rows) * stride + _LINE)
    copy = flat[-flat.ctypes.data % 64 // 8 :][: len(rows) * stride].reshape(len(rows), stride)
    copy[:, : rows.shape[1]] = rows
    return copy


@allocating
def allocate_gaps(mask: np.ndarray, columns: np.ndarray) -> Gaps:
    return Gaps(mask, columns, np.zeros(len(columns), np.uintp), np.zeros(1, np.int64))


@inlined
def turn_to(gaps: Gaps, sample: int) -> None:
    """List the features of the next signal."""
    count = 0
    for feature in range(gaps.mask.shape[1]):
        gaps.features[np.uintp(count)] = feature
        count += gaps.mask[sample, feature]
    gaps.size[0] = count


@inlined
def fill_gram_row(row: np.ndarray, gaps: Gaps, atom: int, width: int, sign: float) -> None:
    """Write sign·G[atom] for the present signal. Four sums at once keep the CPU busy."""
    place, done = np.uintp(atom), 0
    while done + 4 * LANES <= width:
        a = b = c = d = zero(row)
        for i in range(np.uintp(gaps.size[0])):
            column = gaps.columns[gaps.features[i]]
            weight = splat(sign * column[place])
            a = multiply_add(weight, load(column, done), a)
            b = multiply_add(weight, load(column, done + LANES), b)
            c = multiply_add(weight, load(column, done + 2 * LANES), c)
            d = multiply_add(weight, load(column, done + 3 * LANES), d)
        store(row, done, a)
        store(row, done + LANES, b)
        store(row, done + 2 * LANES, c)
        store(row, done + 3 * LANES, d)
        done += 4 * LANES
    for start in range(done, width, LANES):
        a = zero(row)
        for i in range(np.uintp(gaps.size[0])):
            column = gaps.columns[gaps.features[i]]
            a = multiply_add(splat(sign * column[place]), load(column, start), a)
        store(row, start, a)
