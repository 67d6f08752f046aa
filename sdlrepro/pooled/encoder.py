"""A coder for very many small problems, such as every patch of an image.

It minimises ‖x − Dα‖² + κ‖α‖₁ + ρ‖α‖² over α ≥ 0, by the active-set method of `active_set`. With
supports this small, one signal's steps would leave the CPU waiting on each result. So a group of
signals takes each step together, in a loop whose turns do not depend on each other.

A support fills at most one vector, so a code has at most 16 atoms. One that needs more stops there,
as the minimiser on those 16. The slight ridge ρ lets float32 hold the inverse of G_A + ρI.
"""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.compiler import allocating, inlined
from sdlrepro.coding.simd import (
    BY_VALUE,
    LANES,
    Vector,
    add,
    any_negative,
    load,
    multiply,
    multiply_add,
    only_at,
    peak,
    splat,
    store,
    total,
    track_peaks,
    zero,
)
from sdlrepro.coding.workspace import aligned_rows

RIDGE = 0.01  # ρ, for atoms of unit norm
GROUP = 48  # signals that take their steps together
_CHUNK = 4 * LANES  # atoms whose residuals are summed at once
# Tolerances on the residual, for signals of at most unit norm. The rough one saves a third of the
# time, and costs no accuracy where many patches or channels are pooled.
EXACT, ROUGH = 1e-6, 0.03
_MAX_ROUNDS = 4 * LANES


class Group(NamedTuple):
    """Work space. A slot that is free has coefficient zero, and is zero in the inverse."""

    effects: np.ndarray  # (k, width) −(G + ρI)
    correlations: np.ndarray  # (GROUP, width) less κ/2: the caller's input, and zero past k
    codes: np.ndarray  # (GROUP, 16) by slot
    atoms: np.ndarray  # (GROUP, 16) by slot
    depths: np.ndarray  # (GROUP,) no slot from this one on has been used
    earlier: np.ndarray  # (GROUP, 16) the last code that was nowhere negative
    inverses: np.ndarray  # (GROUP, 17·16) the rows of (G_A + ρI)⁻¹, and a spare one
    sizes: np.ndarray  # (GROUP,)
    free: np.ndarray  # (GROUP, 16) from index `size` on, the slots that are free
    entering: np.ndarray  # (GROUP,) the atom to add next
    going: np.ndarray  # (GROUP + 1,) the signals that are not solved yet
    crossing: np.ndarray  # (GROUP + 1,) those whose code is negative somewhere


@allocating
def new_group(gram: np.ndarray) -> Group:
    n_atoms, real = len(gram), gram.dtype
    width = -(-n_atoms // _CHUNK) * _CHUNK + LANES  # one more keeps rows out of the same cache sets
    effects, correlations = aligned_rows(n_atoms, width, real), aligned_rows(GROUP, width, real)
    correlations.fill(0)
    for atom in range(n_atoms):
        for other in range(width):
            effects[atom, other] = -gram[atom, other] if other < n_atoms else 0
        effects[atom, atom] -= RIDGE
    return Group(
        effects=effects,
        correlations=correlations,
        codes=aligned_rows(GROUP, LANES, real),
        atoms=np.zeros((GROUP, LANES), dtype=np.uint32),
        depths=np.zeros(GROUP, dtype=np.uint32),
        earlier=aligned_rows(GROUP, LANES, real),
        inverses=aligned_rows(GROUP, (LANES + 1) * LANES, real),
        sizes=np.zeros(GROUP, dtype=np.uint32),
        free=np.zeros((GROUP, LANES), dtype=np.uint8),
        entering=np.zeros(GROUP, dtype=np.uint32),
        going=np.zeros(GROUP + 1, dtype=np.uint32),
        crossing=np.zeros(GROUP + 1, dtype=np.uint32),
    )


@inlined
def _choose_atoms(group: Group, n_going: int, depth: int, tolerance: float) -> int:
    """Find each signal's most violated atom. Keep the signals that have one, and count them."""
    n_kept = 0
    for turn in range(n_going):
        signal = group.going[turn]
        row, peaks = group.correlations[signal], zero(group.codes)
        for start in range(0, len(group.effects), _CHUNK):
            a, b = load(row, start), load(row, start + LANES)
            c, d = load(row, start + 2 * LANES), load(row, start + 3 * LANES)
            for slot in range(depth):
                weight = splat(group.codes[signal, slot])
                effect = group.effects[group.atoms[signal, slot]]
                a = multiply_add(weight, load(effect, start), a)
                b = multiply_add(weight, load(effect, start + LANES), b)
                c = multiply_add(weight, load(effect, start + 2 * LANES), c)
                d = multiply_add(weight, load(effect, start + 3 * LANES), d)
            peaks = track_peaks(peaks, a, start, BY_VALUE)
            peaks = track_peaks(peaks, b, start + LANES, BY_VALUE)
            peaks = track_peaks(peaks, c, start + 2 * LANES, BY_VALUE)
            peaks = track_peaks(peaks, d, start + 3 * LANES, BY_VALUE)
        group.entering[signal], violation = peak(peaks)
        group.going[np.uintp(n_kept)] = signal
        n_kept += (violation > tolerance) & (group.sizes[signal] < LANES)
    return n_kept


@inlined
def _add_outer(inverse: np.ndarray, depth: int, column: Vector, scaled: Vector) -> None:
    """inverse += column · scaledᵀ."""
    store(inverse, LANES * LANES, column)
    for slot in range(depth):
        weight = splat(inverse[np.uintp(LANES * LANES + slot)])
        store(inverse, slot * LANES, multiply_add(weight, scaled, load(inverse, slot * LANES)))


@inlined
def _add_atoms(group: Group, n_going: int, depth: int) -> int:
    """Minimise with each signal's entering atom. Count the codes that this makes negative."""
    n_crossing = 0
    for turn in range(n_going):
        signal = group.going[turn]
        atom, inverse = group.entering[signal], group.inverses[signal]
        effect, code = group.effects[atom], load(group.codes[signal], 0)
        direction = products = zero(effect)
        # This round's row will be read, whether or not an atom enters.
        store(inverse, depth * LANES, zero(effect))
        group.depths[signal] = min(depth + 1, LANES)
        for slot in range(depth):
            product = splat(effect[group.atoms[signal, slot]])
            direction = multiply_add(product, load(inverse, slot * LANES), direction)
            products = multiply_add(product, only_at(slot, effect), products)
        pivot = -effect[atom] - total(multiply(products, direction))
        if pivot < RIDGE / 2:  # the atom is active already, and only rounding chose it
            group.sizes[signal] = LANES
            continue
        place = group.free[signal, group.sizes[signal]]
        group.atoms[signal, place] = atom
        group.sizes[signal] += 1
        direction = add(direction, only_at(place, effect))
        scaled = multiply(splat(np.reciprocal(pivot)), direction)
        _add_outer(inverse, min(depth + 1, LANES), direction, scaled)

        violation = group.correlations[signal, atom] + total(multiply(products, code))
        target = multiply_add(splat(violation), scaled, code)
        store(group.earlier[signal], 0, code)
        store(group.codes[signal], 0, target)
        group.crossing[np.uintp(n_crossing)] = signal
        n_crossing += any_negative(target)
    return n_crossing


@inlined
def _drop_atom(group: Group, signal: int, depth: int) -> None:
    """Move from the earlier code until a coefficient reaches zero, and free its slot."""
    code, earlier, inverse = group.codes[signal], group.earlier[signal], group.inverses[signal]
    one = code.dtype.type(1)
    blocking, reach = 0, one + one
    for slot in range(depth):
        fraction = earlier[slot] / (earlier[slot] - code[slot]) if code[slot] < 0 else one + one
        if fraction < reach:
            blocking, reach = slot, fraction
    others = multiply_add(splat(-one), only_at(blocking, code), splat(one))
    target, column = load(code, 0), load(inverse, blocking * LANES)
    point = multiply_add(splat(reach), target, multiply(splat(one - reach), load(earlier, 0)))
    store(earlier, 0, multiply(point, others))
    scaled = multiply(splat(-one / inverse[blocking * (LANES + 1)]), column)
    store(code, 0, multiply(multiply_add(splat(code[blocking]), scaled, target), others))
    _add_outer(inverse, depth, column, scaled)
    for slot in range(depth):
        store(inverse, slot * LANES, multiply(load(inverse, slot * LANES), others))
    store(inverse, blocking * LANES, zero(code))
    group.sizes[signal] -= 1
    group.free[signal, group.sizes[signal]] = blocking


@inlined
def code_group(group: Group, n_signals: int, tolerance: float) -> None:
    """Find `codes`, `atoms`, `depths` and `inverses` for the first rows of `correlations`."""
    for signal in range(n_signals):
        group.going[signal], group.sizes[signal], group.depths[signal] = signal, 0, 0
        store(group.codes[signal], 0, zero(group.codes))
        for slot in range(LANES):
            group.free[signal, slot] = slot
    n_going = n_signals
    for n_rounds in range(_MAX_ROUNDS):
        depth = min(n_rounds, LANES)
        n_going = _choose_atoms(group, n_going, depth, tolerance)
        if n_going == 0:
            break
        n_crossing = _add_atoms(group, n_going, depth)
        while n_crossing:
            n_left = 0
            for turn in range(n_crossing):
                signal = group.crossing[np.uintp(n_left)] = group.crossing[turn]
                _drop_atom(group, signal, min(depth + 1, LANES))
                n_left += any_negative(load(group.codes[signal], 0))
            n_crossing = n_left
