"""The active set: its atoms, and linear algebra on their Gram matrix G_A.

G_A⁻¹ is kept as RᵀR with a square R. Unlike a Cholesky factor, R needs no triangular solve: adding
an atom, dropping one and solving a system are each two matrix-vector products, which vectorise.
The point, the target, the drifts and R are zero past the support's size, so vectors may overrun it.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import inlined
from sdlrepro.coding.simd import LANES, load, multiply_add, splat, store, total, zero

# An atom in the span of the support gets this pivot, relative to its squared norm. The target
# then lies far along the null direction, and the next step trades the atom for an old one.
_PIVOT_FLOOR = 1e-10


class Support(NamedTuple):
    """Work space for one signal. Slot i holds the i-th active atom."""

    atoms: np.ndarray  # (slots,) index of each active atom
    is_active: np.ndarray  # (k,) by atom
    signs: np.ndarray  # (slots,) the sign that its coefficient must keep
    point: np.ndarray  # (slots,) current coefficients
    target: np.ndarray  # (slots,) minimiser on this support, signs unchecked
    slopes: np.ndarray  # (n_heads, slots) a_A
    drifts: np.ndarray  # (n_heads, slots) G_A⁻¹a_A: how the target moves with each head's force
    factor: np.ndarray  # (slots, slots) R
    given: np.ndarray  # (slots,) input of `solve`
    halfway: np.ndarray  # (slots,) R·given
    solved: np.ndarray  # (slots,) output of `solve`


@inlined
def dot(left: np.ndarray, right: np.ndarray, size: int) -> float:
    sums = zero()
    for start in range(0, size, LANES):
        sums = multiply_add(load(left, start), load(right, start), sums)
    return total(sums)


@inlined
def add_scaled(row: np.ndarray, scale: float, other: np.ndarray, size: int) -> None:
    for start in range(0, size, LANES):
        store(row, start, multiply_add(splat(scale), load(other, start), load(row, start)))


@inlined
def _erase(row: np.ndarray, size: int) -> None:
    for start in range(0, size, LANES):
        store(row, start, zero())


@inlined
def _apply_transpose(support: Support, size: int) -> None:
    """solved = Rᵀ·halfway."""
    for start in range(0, size, LANES):
        sums = zero()
        for i in range(size):
            sums = multiply_add(splat(support.halfway[i]), load(support.factor[i], start), sums)
        store(support.solved, start, sums)


@inlined
def solve(support: Support, size: int, row: np.ndarray) -> float:
    """Set solved = G_A⁻¹row_A for a row indexed by atom, and return row_Aᵀ·solved."""
    for i in range(size):
        support.given[i] = row[support.atoms[i]]
    quadratic = 0.0
    for i in range(size):
        support.halfway[i] = dot(support.factor[i], support.given, size)
        quadratic += support.halfway[i] ** 2
    _apply_transpose(support, size)
    return quadratic


@inlined
def _extend(support: Support, size: int, row: np.ndarray, entry: float, weight: float) -> None:
    """Update row = G_A⁻¹h for the atom being added, whose entry of h is given."""
    coefficient = (entry - dot(support.given, row, size)) * weight
    add_scaled(row, -coefficient, support.solved, size)
    row[size] = coefficient


@inlined
def add_atom(
    support: Support,
    size: int,
    gram: np.ndarray,
    atom: int,
    sign: float,
    entry: float,
    slopes: np.ndarray,
    least_pivot: float,
) -> bool:
    """Put an atom in slot `size`, unless its relative pivot is `least_pivot` or less.

    `entry` is its right-hand side in the system for the target.
    """
    squared_norm = gram[atom, atom]
    scale = squared_norm if squared_norm > 0 else 1.0
    pivot = max(squared_norm - solve(support, size, gram[atom]), _PIVOT_FLOOR * scale)
    if pivot <= least_pivot * scale:
        return False
    weight = 1.0 / pivot
    _extend(support, size, support.target, entry, weight)
    for head in range(len(slopes)):
        _extend(support, size, support.drifts[head], slopes[head, atom], weight)
        support.slopes[head, size] = slopes[head, atom]
    root = np.sqrt(weight)
    add_scaled(support.factor[size], -root, support.solved, size)
    support.factor[size, size] = root
    support.atoms[size] = atom
    support.is_active[atom] = True
    support.signs[size] = sign
    return True


@inlined
def attach_slopes(support: Support, size: int, slopes: np.ndarray) -> None:
    """Start tracking the heads' slopes (n_heads, k) on a support that was built without them."""
    for head in range(len(slopes)):
        solve(support, size, slopes[head])
        for start in range(0, size, LANES):
            store(support.slopes[head], start, load(support.given, start))
            store(support.drifts[head], start, load(support.solved, start))


@inlined
def _vacate(row: np.ndarray, slot: int, last: int) -> None:
    row[slot] = row[last]
    row[last] = 0


@inlined
def drop_atom(support: Support, size: int, slot: int, n_heads: int) -> None:
    """Remove a slot's atom; the last atom takes its place."""
    last, factor = size - 1, support.factor
    for i in range(size):
        support.halfway[i] = factor[i, slot]
    _apply_transpose(support, size)  # the slot's column of G_A⁻¹
    diagonal = support.solved[slot]
    add_scaled(support.target, -support.target[slot] / diagonal, support.solved, size)
    for head in range(n_heads):
        drift = support.drifts[head]
        add_scaled(drift, -drift[slot] / diagonal, support.solved, size)
        _vacate(drift, slot, last)
        support.slopes[head, slot] = support.slopes[head, last]

    # A Householder reflection gathers the slot's column of R in the last row, which then goes.
    length = np.copysign(np.sqrt(diagonal), support.halfway[last])
    scale = -1.0 / (diagonal + length * support.halfway[last])
    add_scaled(support.solved, length, factor[last], size)
    for i in range(last):
        add_scaled(factor[i], scale * support.halfway[i], support.solved, size)
        _vacate(factor[i], slot, last)
    _erase(factor[last], size)
    _vacate(support.target, slot, last)
    _vacate(support.point, slot, last)
    support.is_active[support.atoms[slot]] = False
    support.atoms[slot] = support.atoms[last]
    support.signs[slot] = support.signs[last]


@inlined
def clear(support: Support, size: int) -> None:
    for i in range(size):
        _erase(support.factor[i], size)
        support.is_active[support.atoms[i]] = False
    for head in range(len(support.drifts)):
        _erase(support.drifts[head], size)
    _erase(support.point, size)
    _erase(support.target, size)
