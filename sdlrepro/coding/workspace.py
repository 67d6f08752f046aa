"""The memory in which the exact coder solves one signal after another."""

from typing import Any, NamedTuple

import numpy as np

from sdlrepro.coding.compiler import allocating
from sdlrepro.coding.gaps import Gaps
from sdlrepro.coding.simd import LANES
from sdlrepro.coding.support import Support

_LINE = 8  # doubles in a cache line
_PAGE = 512  # doubles after which the sets of the first cache repeat


class Signal(NamedTuple):
    """One signal's problem, padded to whole vectors, and the state of its classifier term."""

    effects: np.ndarray  # (k, width) −G: what each atom does to the residual correlation
    correlation: np.ndarray  # (width,) q
    slopes: np.ndarray  # (n_heads, width) a
    offsets: np.ndarray  # (n_heads,) c
    threshold: float  # κ/2
    leverage: float  # 1/(2λ₀)
    positive: bool  # whether negative coefficients are ruled out
    pulls: np.ndarray  # (n_heads,) s
    scores: np.ndarray  # (n_heads,) f
    gains: np.ndarray  # (n_heads, n_heads) ∂f/∂s
    newton: np.ndarray  # work space of `softmax_change`
    gaps: Gaps  # with a mask, a row of `effects` is computed anew when its atom enters
    work: np.ndarray  # (2,) multiplications so far, and the limit, which another thread may lower


@allocating
def aligned_rows(n_rows: int, length: int, dtype: Any) -> np.ndarray:
    """Uninitialised rows that each begin a cache line, if `length` fills whole lines."""
    flat = np.empty(n_rows * length + LANES, dtype)
    skipped = -np.int64(flat.ctypes.data) % 64 // flat.itemsize
    return flat[skipped : skipped + n_rows * length].reshape(n_rows, length)


@allocating
def allocate(
    gram: np.ndarray,
    kappa: float,
    lambda0: float,
    n_heads: int,
    positive: bool,
    gaps: Gaps,
    work: np.ndarray,
) -> tuple[Signal, Support]:
    n_atoms = len(gram)
    width = -(-n_atoms // LANES) * LANES
    # Rows a power of two apart would compete for the same cache sets. Each row of the basis begins
    # in the set where the part of the row before it that is commonly used ends.
    effects = aligned_rows(n_atoms, width + _LINE, np.float64)
    stride = width + 5 * _LINE + -(-width // _PAGE) * _PAGE
    for atom in range(n_atoms):
        for other in range(width):
            effects[atom, other] = -gram[atom, other] if other < n_atoms else 0.0
    rows, heads = aligned_rows(6 + 3 * n_heads, stride, np.float64), np.zeros((3, n_heads))
    rows.fill(0.0)
    signal = Signal(
        effects=effects,
        correlation=rows[0],
        slopes=rows[6 : 6 + n_heads],
        offsets=heads[0],
        threshold=kappa / 2.0,
        leverage=0.5 / lambda0,
        positive=positive,
        pulls=heads[1],
        scores=heads[2],
        gains=np.zeros((n_heads, n_heads)),
        newton=np.zeros((n_heads + 4, n_heads)),
        gaps=gaps,
        work=work,
    )
    support = Support(
        width=width,
        atoms=np.zeros(width, dtype=np.int64),
        is_active=np.zeros(width, dtype=np.bool_),
        signs=rows[1],
        point=rows[2],
        target=rows[3],
        weights=rows[4],
        excess=rows[5],
        slopes=rows[6 + n_heads : 6 + 2 * n_heads],
        drifts=rows[6 + 2 * n_heads :],
        basis=aligned_rows(n_atoms, stride, np.float64),
    )
    return signal, support
