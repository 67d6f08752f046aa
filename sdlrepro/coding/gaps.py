"""Rows of G = DᵀD over the features that one signal has.

Each signal with missing values has a G of its own. A coder needs only the rows of the atoms that
it takes, so each is computed when its atom enters: as a sum over the observed features, or, if the
missing ones are fewer, by taking those out of the whole G.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import allocating, inlined
from sdlrepro.coding.simd import LANES, load, multiply, multiply_add, splat, store

_LINE = 8  # doubles in a cache line
_MOST_TAKEN_OUT = 0.9  # of an atom's squared norm; more would leave too much rounding in the rest

Masking = tuple[np.ndarray, np.ndarray, np.ndarray]  # the first three of `Gaps`
NO_GAPS = (np.zeros((0, 0), bool), np.zeros((0, 0)), np.zeros((0, 0)))


class Gaps(NamedTuple):
    """Which values a block of signals has. Without a mask, the arrays are empty."""

    mask: np.ndarray  # (n_samples, n_features) true where observed
    columns: np.ndarray  # (n_features, stride) Dᵀ, `padded`
    gram: np.ndarray  # (k, stride) G over all features, `padded`
    features: np.ndarray  # (n_features,) those that the present signal has, and then the others
    size: np.ndarray  # (1,) how many it has


def padded(rows: np.ndarray) -> np.ndarray:
    """A float64 copy whose rows begin cache lines, and end in zeros beyond a whole vector."""
    # The extra line keeps rows from competing for the same sets of the cache.
    stride = -(-rows.shape[1] // LANES) * LANES + _LINE
    flat = np.zeros(len(rows) * stride + _LINE)
    copy = flat[-flat.ctypes.data % 64 // 8 :][: len(rows) * stride].reshape(len(rows), stride)
    copy[:, : rows.shape[1]] = rows
    return copy


@allocating
def allocate_gaps(masking: Masking) -> Gaps:
    mask, columns, gram = masking
    return Gaps(mask, columns, gram, np.zeros(len(columns), np.uintp), np.zeros(1, np.int64))


@inlined
def turn_to(gaps: Gaps, sample: int) -> None:
    """Sort the features of the next signal. Writing to both ends spares a branch."""
    count, last = 0, len(gaps.features) - 1
    for feature in range(len(gaps.features)):
        gaps.features[np.uintp(count)] = gaps.features[np.uintp(last - feature + count)] = feature
        count += gaps.mask[sample, feature]
    gaps.size[0] = count


@inlined
def _is_mostly_seen(gaps: Gaps, atom: np.uintp) -> bool:
    if 2 * gaps.size[0] <= len(gaps.features):
        return False
    missing = 0.0
    for i in range(np.uintp(gaps.size[0]), np.uintp(len(gaps.features))):
        missing += gaps.columns[gaps.features[i], atom] ** 2
    return missing <= _MOST_TAKEN_OUT * gaps.gram[atom, atom]


@inlined
def fill_gram_row(row: np.ndarray, gaps: Gaps, atom: int, width: int, sign: float) -> None:
    """Write sign·G[atom] for the present signal. Four sums at once keep the CPU busy."""
    place, done = np.uintp(atom), 0
    whole, share, first, stop = gaps.gram[place], splat(0.0), np.uintp(0), np.uintp(gaps.size[0])
    if _is_mostly_seen(gaps, place):
        share, sign, first, stop = splat(sign), -sign, stop, np.uintp(len(gaps.features))
    while done + 4 * LANES <= width:
        a = multiply(share, load(whole, done))
        b = multiply(share, load(whole, done + LANES))
        c = multiply(share, load(whole, done + 2 * LANES))
        d = multiply(share, load(whole, done + 3 * LANES))
        for i in range(first, stop):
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
        a = multiply(share, load(whole, start))
        for i in range(first, stop):
            column = gaps.columns[gaps.features[i]]
            a = multiply_add(splat(sign * column[place]), load(column, start), a)
        store(row, start, a)
