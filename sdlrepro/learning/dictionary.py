"""Reconstructive dictionary learning, Eq. (2): REC's first half, and `SparseCoding`'s steps."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, optimize

from sdlrepro._base.threads import in_pieces, stop_if_abandoned
from sdlrepro.coding.blocks import Signals
from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.solvers import lasso_codes

Encoder = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (X, atoms) -> codes

BATCH_SIZE = 256
_IDLE_STEPS = 5  # an atom that no signal used for this many default batches is replaced
_FORGETTING = 8  # the statistics of step t weigh t⁸, since early codes came from a poor dictionary


@dataclass
class Memory:
    """The running sums that online learning keeps of the signals that it has seen."""

    code_products: np.ndarray  # (k, k) Σααᵀ / unit²
    signal_products: np.ndarray  # (k, n_features) Σαxᵀ / unit²
    idle: np.ndarray  # (k,) the signals since each atom was last used
    n_seen: int
    peak: float  # the largest magnitude in the signals

    @classmethod
    def empty(cls, atoms: np.ndarray, peak: float) -> Self:
        code_products = np.zeros((len(atoms), len(atoms)), atoms.dtype)
        return cls(code_products, np.zeros_like(atoms), np.zeros(len(atoms), np.int64), 0, peak)

    @property
    def unit(self) -> float:
        """It keeps the sums near 1. Dividing by a power of two rounds nothing."""
        return 2.0 ** math.frexp(self.peak)[1]

    def expect(self, peak: float) -> None:
        """Make room for signals of this magnitude."""
        old, self.peak = self.unit, max(self.peak, peak)
        if old < self.unit:
            self._scale((old / self.unit) ** 2)

    def age(self, n_new: int, keep: bool = True) -> None:
        """Let the sums fade before a batch of so many signals, or else drop them."""
        self.n_seen += n_new
        self.idle += n_new
        self._scale((1 - n_new / self.n_seen) ** _FORGETTING if keep else 0.0)

    def add(self, X: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None) -> None:
        scaled = codes / self.unit
        weighted = scaled if weights is None else scaled * weights[:, None].astype(X.dtype)
        fresh_products = weighted.T @ scaled
        self.code_products += fresh_products
        self.signal_products += weighted.T @ X / self.unit
        self.idle[np.diag(fresh_products) > 0] = 0

    def replace_idle(
        self, atoms: np.ndarray, X: np.ndarray, rng: np.random.Generator, limit: int, radius: float
    ) -> None:
        """Draw new atoms from the batch X, in place of those that `limit` signals have not used."""
        if len(idle := np.flatnonzero(self.idle >= limit)):
            atoms[idle] = radius * sample_atoms(X, len(idle), rng)
            self.code_products[idle] = self.code_products[:, idle] = 0
            self.signal_products[idle] = self.idle[idle] = 0

    def _scale(self, factor: float) -> None:
        self.code_products *= factor
        self.signal_products *= factor


def update_by_blocks(
    atoms: np.ndarray, code_products: np.ndarray, signal_products: np.ndarray, radius: float
) -> None:
    """One sweep of block coordinate descent on Σ‖x − Dα‖² under ‖dⱼ‖ ≤ radius, in place.

    `code_products` is Σααᵀ (k, k) and `signal_products` is Σαxᵀ (k, n_features).
    """
    for piece in in_pieces(len(atoms), len(atoms) * atoms.size):
        _update_atoms(atoms, code_products, signal_products, radius, piece.start, piece.stop)


@kernel
def _update_atoms(
    atoms: np.ndarray,
    code_products: np.ndarray,
    signal_products: np.ndarray,
    radius: float,
    first: int,
    stop: int,
) -> None:
    n_atoms, n_features = atoms.shape
    best = np.empty(n_features, dtype=atoms.dtype)
    for j in range(first, stop):
        usage = code_products[j, j]
        if usage < 1e-30:
            continue
        for i in range(n_features):
            best[i] = signal_products[j, i]
        for other in range(n_atoms):
            weight = code_products[j, other]
            if other != j and weight != 0:
                for i in range(n_features):
                    best[i] -= weight * atoms[other, i]
        squared_norm = 0.0
        for i in range(n_features):
            squared_norm += float(best[i]) ** 2
        scale = 1.0 / max(usage, np.sqrt(squared_norm) / radius)
        for i in range(n_features):
            atoms[j, i] = scale * best[i]


def update_by_dual(
    atoms: np.ndarray, code_products: np.ndarray, signal_products: np.ndarray, radius: float
) -> None:
    """Solve the problem of `update_by_blocks` exactly, through its Lagrange dual (Lee et al.).

    For multipliers Λ ≥ 0 the best atoms are (Σααᵀ + Λ)⁻¹Σαxᵀ, so the dual has only k unknowns.
    """
    used = np.flatnonzero(np.diag(code_products) > 1e-30)
    if not len(used):
        return
    # Each atom is measured in units of its own usage, which conditions the dual.
    units = np.sqrt(np.diag(code_products)[used].astype(np.float64))
    products = code_products[np.ix_(used, used)] / np.outer(units, units)
    targets = signal_products[used] / units[:, None] / (radius * units.max())
    bounds = (units / units.max()) ** 2

    def best_atoms(multipliers: np.ndarray) -> np.ndarray:
        return linalg.lu_solve(linalg.lu_factor(products + np.diag(multipliers)), targets)

    def negative_dual(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        best = best_atoms(multipliers)
        return np.vdot(best, targets) + bounds @ multipliers, bounds - np.vecdot(best, best)

    multipliers = optimize.minimize(
        negative_dual,
        np.full(len(used), 0.1),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(1e-9, np.inf),
        options={"ftol": 1e-14, "gtol": 1e-10},
    ).x
    atoms[used] = best_atoms(multipliers) * (radius * units.max() / units[:, None])
    project(atoms, radius)


def project(atoms: np.ndarray, radius: float = 1.0) -> None:
    """Shrink the atoms that are longer than the radius, in place."""
    atoms /= np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True) / radius, 1)


def gaussian_atoms(n_atoms: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    """Random unit atoms (n_atoms, n_features)."""
    atoms = rng.standard_normal((n_atoms, n_features))
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def sample_atoms(X: np.ndarray | Signals, n_atoms: int, rng: np.random.Generator) -> np.ndarray:
    """Unit atoms drawn from the signals; random ones stand in for blank or missing signals."""
    drawn = X[rng.choice(len(X), min(n_atoms, len(X)), replace=False)].astype(np.float64)
    norms = np.linalg.norm(drawn, axis=1)
    drawn = drawn[norms > 0] / norms[norms > 0, None]
    return np.vstack([drawn, gaussian_atoms(n_atoms - len(drawn), X.shape[1], rng)]).astype(X.dtype)


def batches(n_samples: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless batches of at most `size` indices, reshuffled after each pass."""
    while True:
        order, n_batches = rng.permutation(n_samples), math.ceil(n_samples / size)
        for rows in np.array_split(order, n_batches) if n_batches > 1 else [order]:
            stop_if_abandoned()
            yield rows


def improve_dictionary(
    atoms: np.ndarray,
    X: np.ndarray,
    encode: Encoder,
    rng: np.random.Generator,
    *,
    batch_size: int = BATCH_SIZE,
    weights: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Online dictionary learning (Mairal et al. 2009) on `atoms`, in place and without end.

    Each step yields its batch and codes, and then updates the atoms from running statistics.
    """
    memory = Memory.empty(atoms, max(X.max(), -X.min()))
    for rows in batches(len(X), batch_size, rng):
        batch = X[rows]
        codes = encode(batch, atoms).astype(X.dtype)
        yield batch, codes
        memory.age(batch_size, keep=len(rows) < len(X))
        memory.add(batch, codes, None if weights is None else weights[rows])
        update_by_blocks(atoms, memory.code_products, memory.signal_products, 1.0)
        memory.replace_idle(atoms, batch, rng, idle_limit(batch_size), 1.0)


def idle_limit(batch_size: int) -> int:
    """After how many signals an atom that none of them used is replaced."""
    return _IDLE_STEPS * math.ceil(BATCH_SIZE / batch_size) * batch_size


def learn_dictionary(
    X: np.ndarray,
    n_atoms: int,
    kappa: float,
    n_steps: int,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """REC's dictionary (n_atoms, n_features): `n_steps` updates from atoms drawn out of X."""
    atoms = sample_atoms(X, n_atoms, rng)
    steps = improve_dictionary(
        atoms, X, lambda batch, D: lasso_codes(batch, D, kappa), rng, weights=weights
    )
    for _ in range(n_steps + 1):
        next(steps)
    return atoms
