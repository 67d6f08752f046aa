"""The unchecked entry point to orthogonal matching pursuit."""

from functools import cached_property

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.coding.gaps import padded
from sdlrepro.coding.pursuit import pursue_signals
from sdlrepro.coding.solvers import doubles, run_to_end

_NOISE = {8: 1e-13, 4: 1e-6}  # of ‖x‖, in a product of so many bytes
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
        X, unused = X.astype(self._atoms.dtype, copy=False), np.zeros((0, 0))
        lengths = self._lengths[None] if mask is None else mask @ np.square(self._exact).T
        scales = 1 / np.sqrt(np.where(lengths > _LEAST_SEEN * self._lengths, lengths, np.inf))
        values = np.empty(len(X) * self._longest)
        atoms, starts = np.empty(len(values), np.int32), np.zeros(len(X) + 1, np.int32)
        arguments = (
            self._gram if mask is None else unused,
            doubles(X @ self._atoms.T),
            np.vecdot(X, X, dtype=np.float64),
            scales,
            unused.astype(bool) if mask is None else np.array(mask, order="C"),
            unused if mask is None else self._columns,
            self._longest,
            np.full(len(X), -np.inf if max_error is None else max_error, np.float64),
            self._kappa,
            _NOISE[X.itemsize],
            (values, atoms, starts),
        )
        run_to_end(pursue_signals, arguments, len(X), len(self._atoms))
        found = (values[: starts[-1]].astype(X.dtype), atoms[: starts[-1]].copy(), starts)
        return sparse.csr_array(found, (len(X), len(self._atoms)))
