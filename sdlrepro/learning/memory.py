"""What online dictionary learning (Mairal et al. 2009) keeps of the signals that it has seen."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

_FORGETTING = 8  # the statistics of step t weigh t⁸, since early codes came from a poor dictionary


@dataclass
class Memory:
    """Running sums, of a size that the number of signals does not affect."""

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

    def forget(self, atoms: np.ndarray) -> None:
        """Drop what is known of the atoms at these indices."""
        self.code_products[atoms] = self.code_products[:, atoms] = 0
        self.signal_products[atoms] = self.idle[atoms] = 0

    def _scale(self, factor: float) -> None:
        self.code_products *= factor
        self.signal_products *= factor
