"""The energy ‖x − Dα‖² + κ·Σ S(αⱼ) under three sparsity costs, and the coder of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.blocks import Block
from sdlrepro.coding.pursuit import Pursuit
from sdlrepro.coding.solvers import lasso_codes, warn_unconverged

_MAX_ITERATIONS = 5000
_TOLERANCE = 1e-5  # on the gradient, relative to its size at α = 0
_COSTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "l1": np.abs,
    "log": lambda codes: np.log1p(codes**2),
    "l0": lambda codes: codes != 0,
    "omp": lambda codes: codes != 0,
}


@dataclass(frozen=True)
class Energy:
    """What a code should lower. The squared error counts only the values that are observed.

    "omp" is a pursuit to fixed limits. A better dictionary then shows in a smaller error, or in
    fewer atoms, so S is that of "l0", and κ is `max_error` or 0.
    """

    penalty: str
    kappa: float
    positive: bool = False
    n_nonzero_coefs: int | None = None
    max_error: float | None = None

    def total(self, block: Block, codes: np.ndarray, atoms: np.ndarray) -> float:
        sparsity = _COSTS[self.penalty](codes).sum(dtype=np.float64)
        error = np.square(block.residual(codes, atoms), dtype=np.float64).sum()
        return float(error + self.kappa * sparsity)

    def coder(
        self, atoms: np.ndarray, n_threads: int = 1
    ) -> Callable[[Block], np.ndarray | sparse.csr_array]:
        """A function from a block to its codes (n_samples, k), while the atoms stay as they are."""
        exact, kappa = np.asarray(atoms, np.float64), self.kappa
        if self.penalty == "omp":
            pursuit = Pursuit(atoms, self.n_nonzero_coefs)
            return lambda block: pursuit.code(block.values, self.max_error, block.mask)
        if self.penalty == "l0":
            pursuit = Pursuit(exact, kappa=kappa)
            return lambda block: pursuit.code(block.values, None, block.mask).astype(atoms.dtype)
        if self.penalty == "log":
            return lambda block: cauchy_codes(block, exact, kappa).astype(atoms.dtype, copy=False)
        options = (kappa, self.positive, n_threads, exact @ exact.T)
        return lambda block: lasso_codes(block.values, atoms, *options, block.mask).astype(
            atoms.dtype, copy=False
        )

    def dense_coder(self, atoms: np.ndarray, n_threads: int = 1) -> Callable[[Block], np.ndarray]:
        code = self.coder(atoms, n_threads)
        return lambda block: c.toarray() if isinstance(c := code(block), sparse.csr_array) else c


def cauchy_codes(block: Block, atoms: np.ndarray, kappa: float) -> np.ndarray:
    """A stationary point for S = log(1 + α²), by accelerated gradient descent from zero.

    The problem is not convex. Each signal restarts and stops on its own, so its code does not
    depend on the other rows of X.
    """
    X, mask = np.asarray(block.values, np.float64), block.mask
    gram, correlations = atoms @ atoms.T, X @ atoms.T
    step = 1 / (np.linalg.eigvalsh(gram)[-1] + kappa)  # for half the gradient
    limits = _TOLERANCE * np.abs(correlations).max(axis=1)
    result = np.zeros_like(correlations)
    rows = np.arange(len(X))
    codes, ahead, age = result.copy(), result.copy(), np.zeros((len(X), 1))
    for _ in range(_MAX_ITERATIONS):
        stop_if_abandoned()
        explained = ahead @ gram if mask is None else (ahead @ atoms * mask[rows]) @ atoms.T
        gradient = explained - correlations + kappa * ahead / (1 + ahead**2)
        change = ahead - step * gradient - codes
        age = np.where(np.vecdot(gradient, change)[:, None] > 0, 0, age + 1)
        codes += change
        ahead = codes + age / (age + 3) * change
        going = np.abs(gradient).max(axis=1) > limits
        if not going.all():
            result[rows] = codes
            if not going.any():
                return result
            rows, codes, ahead, age, correlations, limits = (
                array[going] for array in (rows, codes, ahead, age, correlations, limits)
            )
    warn_unconverged(f"The log-penalty coder reached its limit of {_MAX_ITERATIONS} iterations.")
    result[rows] = codes
    return result
