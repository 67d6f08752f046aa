"""The unchecked entry point to orthogonal matching pursuit."""

from functools import cached_property

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.blocks import NOT_FINITE
from sdlrepro.coding.gaps import NO_GAPS, padded
from sdlrepro.coding.pursuit import pursue_signals
from sdlrepro.coding.solvers import doubles, run_to_end

_NOISE = {8: 1e-13, 4: 1e-6}  # of a signal's largest product with an atom, by its bytes
_LEAST_SEEN = 1e-12  # of an atom's squared norm; less of it on the observed features is rounding


class Pursuit:
    """A dictionary (k, n_features), made ready for many calls. Threads may share it.

    Each step takes the atom that, at unit norm, has the largest product with the residual. With
    `kappa`, the code is the point of that path where ‖x − Dα‖² + κ‖α‖₀ is least. The products with
    the signals, and the codes, are in the atoms' precision.
    """

    def __init__(
        self, atoms: np.ndarray, n_nonzero_coefs: int | None = None, kappa: float = 0.0
    ) -> None:
        self._atoms, self._exact = atoms, np.asarray(atoms, np.float64)
        self._longest = int(min(n_nonzero_coefs or len(atoms), *atoms.shape))
        self._kappa = float(kappa)
        self._lengths = np.vecdot(self._exact, self._exact)
        self._scales = self._inverse_norms(self._lengths[None])

    def _inverse_norms(self, lengths: np.ndarray) -> np.ndarray:
        return 1 / np.sqrt(np.where(lengths > _LEAST_SEEN * self._lengths, lengths, np.inf))

    @cached_property
    def _gram(self) -> np.ndarray:
        return padded(self._exact @ self._exact.T)

    @cached_property
    def _columns(self) -> np.ndarray:
        return padded(self._exact.T)

    def code(
        self,
        X: np.ndarray,
        max_error: float | np.ndarray | None = None,
        mask: np.ndarray | None = None,
    ) -> sparse.csr_array:
        """The codes (n_samples, k) of a block of signals, which are 0 where `mask` is false."""
        stop_if_abandoned()
        atoms, needs_error = self._atoms, max_error is not None or self._kappa > 0
        with np.errstate(over="ignore", invalid="ignore"):
            X = X.astype(atoms.dtype, copy=False)
            # BLAS is quicker with the few long rows on the left, by more than the copy costs.
            products = (atoms @ X.T).T if X.shape[1] > 4 * len(atoms) else X @ atoms.T
            energies = np.vecdot(X, X, dtype=np.float64) if needs_error else np.zeros(len(X))
        scales, masking = self._scales, NO_GAPS
        if mask is not None:
            scales = self._inverse_norms(mask @ np.square(self._exact).T)
            masking = (np.array(mask, order="C"), self._columns, self._gram)
        values = np.empty(len(X) * self._longest)
        taken, starts = np.empty(len(values), np.int32), np.zeros(len(X) + 1, np.int32)
        bounds = np.full(len(X), -np.inf if max_error is None else max_error, np.float64)
        limits = (self._longest, bounds, self._kappa, _NOISE[X.itemsize])
        arguments = (self._gram, doubles(products), energies, scales, masking, *limits)
        run_to_end(pursue_signals, (*arguments, (values, taken, starts)), len(X), len(atoms))
        if starts[-1] < 0 or not np.isfinite(energies).all():
            raise ValueError(NOT_FINITE)
        found = (values[: starts[-1]].astype(X.dtype), taken[: starts[-1]].copy(), starts)
        return sparse.csr_array(found, (len(X), len(atoms)))
