"""The active set: its atoms, and a basis for the codes that use only them.

A code c is stored as one row [−Gc | c]: its effect on the residual correlation, by atom, and then
its coefficients, by slot. Sums of such rows are such rows, so a step updates a code and its
residual together. The basis is orthonormal under G. Its products with a new atom can be read off
the rows, so adding an atom takes one pass over them, and no system is solved.

Coefficients are zero from the support's size to the end of that vector, so loops may overrun it.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import inlined
from sdlrepro.coding.simd import (
    LANES,
    Vector,
    load,
    multiply,
    multiply_add,
    only_at,
    splat,
    store,
    total,
    zero,
)

# An atom in the span of the support gets this pivot, relative to its squared norm. The target
# then lies far along the null direction, and the next step trades the atom for an old one.
_PIVOT_FLOOR = 1e-10


class Support(NamedTuple):
    """Work space for one signal. Slot i holds the i-th active atom."""

    width: int  # k, rounded up to whole vectors; where a row's coefficients begin
    atoms: np.ndarray  # (slots,) index of each active atom
    is_active: np.ndarray  # (k,) by atom
    signs: np.ndarray  # (slots,) the sign that its coefficient must keep
    point: np.ndarray  # (slots,) current coefficients
    slopes: np.ndarray  # (n_heads, slots) a_A
    target: np.ndarray  # row [r | t]: the minimiser on this support, signs unchecked
    drifts: np.ndarray  # n_heads rows: how the target moves with each head's force
    basis: np.ndarray  # a row for each slot
    weights: np.ndarray  # (slots,) of the basis rows in a sum
    excess: np.ndarray  # (slots,) how far each active atom's residual is from ±κ/2


@inlined
def dot(by_slot: np.ndarray, row: np.ndarray, offset: int, size: int) -> float:
    """by_slot · row[offset:], over the support."""
    sums = zero(row)
    for start in range(0, size, LANES):
        sums = multiply_add(load(by_slot, start), load(row, offset + start), sums)
    return total(sums)


@inlined
def add_scaled(row: np.ndarray, scale: float, other: np.ndarray, stop: int) -> None:
    for start in range(0, stop, LANES):
        store(row, start, multiply_add(splat(scale), load(other, start), load(row, start)))


@inlined
def _plus_weighted(sums: Vector, support: Support, first: int, size: int, start: int) -> Vector:
    """Add the basis rows from `first` on, times their weights, at one vector's place."""
    for i in range(np.uintp(first), np.uintp(size)):
        sums = multiply_add(splat(support.weights[i]), load(support.basis[i], start), sums)
    return sums


@inlined
def _open_slots(support: Support, size: int, n_heads: int) -> None:
    """Zero the next vector of coefficients in every row."""
    start = support.width + size
    for i in range(size):
        store(support.basis[i], start, zero(support.point))
    for head in range(n_heads):
        store(support.drifts[head], start, zero(support.point))
    store(support.target, start, zero(support.point))
    store(support.point, size, zero(support.point))


@inlined
def _keep(
    support: Support, slot: int, start: int, part: Vector, shrink: float, step: float
) -> None:
    """Store a part of the new direction in the basis, and move the target along it."""
    store(support.basis[slot], start, multiply(splat(shrink), part))
    store(support.target, start, multiply_add(splat(step), part, load(support.target, start)))


@inlined
def _own(effect: np.ndarray, width: int, slot: int, start: int) -> Vector:
    """One vector of the row of the code that is 1 in this slot, for an atom with this effect."""
    return load(effect, start) if start < width else only_at(width + slot - start, effect)


@inlined
def add_atom(
    support: Support,
    size: int,
    effects: np.ndarray,
    atom: int,
    pressure: float,
    slopes: np.ndarray,
    least_pivot: float,
) -> bool:
    """Put an atom in slot `size`, unless its relative pivot is `least_pivot` or less.

    `effects` is −G. The target moves until the atom's residual equals `pressure`, which is ±κ/2.
    """
    width, target, new = support.width, support.target, support.basis[size]
    place = np.uintp(atom)
    effect = effects[place]
    pivot = -effect[place]
    scale = pivot if pivot > 0 else 1.0
    for i in range(size):
        support.weights[i] = support.basis[i, place]
        pivot -= support.weights[i] ** 2
    pivot = max(pivot, _PIVOT_FLOOR * scale)
    if pivot <= least_pivot * scale:
        return False
    if size % LANES == 0:
        _open_slots(support, size, len(slopes))
    shrink, step = 1.0 / np.sqrt(pivot), (target[place] - pressure) / pivot

    # The atom's own row, less its parts along the basis. Three sums at once keep the CPU busy.
    done = 0
    while done + 2 * LANES <= width + size:
        a = _own(effect, width, size, done)
        b = _own(effect, width, size, done + LANES)
        c = _own(effect, width, size, done + 2 * LANES)
        for i in range(np.uintp(size)):
            weight, row = splat(support.weights[i]), support.basis[i]
            a = multiply_add(weight, load(row, done), a)
            b = multiply_add(weight, load(row, done + LANES), b)
            c = multiply_add(weight, load(row, done + 2 * LANES), c)
        _keep(support, size, done, a, shrink, step)
        _keep(support, size, done + LANES, b, shrink, step)
        _keep(support, size, done + 2 * LANES, c, shrink, step)
        done += 3 * LANES
    for start in range(done, width + size + 1, LANES):
        own = _own(effect, width, size, start)
        _keep(support, size, start, _plus_weighted(own, support, 0, size, start), shrink, step)

    for head in range(len(slopes)):
        drift = support.drifts[head]
        add_scaled(drift, shrink * drift[place], new, width + size + 1)
        support.slopes[head, size] = slopes[head, place]
    support.atoms[size] = atom
    support.is_active[place] = True
    support.signs[size] = np.copysign(1.0, pressure)
    return True


@inlined
def _vacate(row: np.ndarray, slot: int, last: int) -> None:
    row[np.uintp(slot)] = row[np.uintp(last)]
    row[np.uintp(last)] = 0


@inlined
def drop_atom(support: Support, size: int, slot: int, n_heads: int) -> None:
    """Remove a slot's atom; the last atom takes its place."""
    basis, weights, last = support.basis, support.weights, size - 1
    column, stop = np.uintp(support.width + slot), support.width + size
    first = 0  # the rows before it do not use the atom
    while basis[first, column] == 0 and first < last:
        first += 1
    diagonal = 0.0  # of G_A⁻¹
    for i in range(first, size):
        weights[i] = basis[i, column]
        diagonal += weights[i] ** 2

    # A Householder reflection gathers the slot's coefficients in the last row, which then goes.
    length = np.copysign(np.sqrt(diagonal), weights[last])
    scale = -1.0 / (diagonal + length * weights[last])
    step = -support.target[column] / diagonal
    for start in range(0, stop, LANES):
        sums = _plus_weighted(zero(support.point), support, first, size, start)
        store(support.target, start, multiply_add(splat(step), sums, load(support.target, start)))
        normal = multiply(splat(scale), multiply_add(splat(length), load(basis[last], start), sums))
        store(basis[last], start, sums)
        for i in range(np.uintp(first), np.uintp(last)):
            store(basis[i], start, multiply_add(splat(weights[i]), normal, load(basis[i], start)))
    for head in range(n_heads):
        drift = support.drifts[head]
        add_scaled(drift, -drift[column] / diagonal, basis[last], stop)
        _vacate(drift, column, stop - 1)
        support.slopes[head, slot] = support.slopes[head, last]
    for i in range(last):
        _vacate(basis[i], column, stop - 1)
    _vacate(support.target, column, stop - 1)
    _vacate(support.point, slot, last)
    support.is_active[support.atoms[slot]] = False
    support.atoms[slot] = support.atoms[last]
    support.signs[slot] = support.signs[last]


@inlined
def add_solution(row: np.ndarray, support: Support, size: int, given: np.ndarray) -> None:
    """Add to a row the code G_A⁻¹·given, for values by slot."""
    for i in range(size):
        support.weights[i] = dot(given, support.basis[i], support.width, size)
    for start in range(0, support.width + size, LANES):
        store(row, start, _plus_weighted(load(row, start), support, 0, size, start))
