"""Reading signals, which may have missing values or lie on disk, and coding them block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import in_threads
from sdlrepro.coding.signals import compress

_SCANNED_ROWS = 1024
NOT_FINITE = (
    "X contains NaN, infinity, or values too large to multiply. If NaN marks missing values, "
    "sparse_code and SparseCoding take mask=~np.isnan(X)."
)


class Block(NamedTuple):
    values: np.ndarray  # (n_samples, n_features), and 0 where they are missing
    mask: np.ndarray | None = None  # true where observed

    def residual(self, codes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        """x − Dα, and 0 where x is missing."""
        residual = self.values - codes @ atoms
        return residual if self.mask is None else residual * self.mask

    def completed(self, codes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        """x, and Dα where x is missing."""
        return self.values if self.mask is None else np.where(self.mask, self.values, codes @ atoms)


@dataclass(frozen=True)
class Signals:
    """An array (n_samples, n_features) that is converted only as its rows are asked for.

    Indexing gives its values, with 0 for those that are missing.
    """

    data: np.ndarray
    dtype: DTypeLike
    observed: np.ndarray | None = None  # the caller's `mask`
    hidden: np.ndarray | None = None  # a masked array's own, of the opposite sense

    @classmethod
    def of(
        cls, X: Any, mask: ArrayLike | None, dtype: DTypeLike, check: Callable[[Any], np.ndarray]
    ) -> "Signals":
        """`check` turns X, less any mask of its own, into an array."""
        is_masked = isinstance(X, np.ma.MaskedArray)
        values, hidden = (X.data, X.mask if X.mask.ndim else None) if is_masked else (X, None)
        refuse_masked(X=values, mask=mask)
        data = check(values)
        if mask is not None:
            mask = np.asarray(mask)
            if mask.shape not in (data.shape, data.shape[1:]):
                raise ValueError(
                    f"mask must have shape {data.shape} or {data.shape[1:]}, not {mask.shape}."
                )
            mask = np.broadcast_to(mask, data.shape)
        return cls(data, dtype, mask, hidden)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self.block(index).values

    def block(self, rows: Any) -> Block:
        values, mask = self.data[rows], None
        if self.observed is not None:
            mask = (given := self.observed[rows]).astype(bool, copy=False)
            if given.dtype != bool and not np.array_equal(given, mask):
                raise ValueError("mask must be true or 1 where X is observed, and else false or 0.")
        if self.hidden is not None:
            mask = ~self.hidden[rows] if mask is None else mask & ~self.hidden[rows]
        if mask is not None:
            values, mask = (values, None) if mask.all() else (np.where(mask, values, 0), mask)
        with np.errstate(over="ignore"):
            return Block(values.astype(self.dtype, copy=False), mask)

    def slices(self, size: int) -> Iterator[slice]:
        return (slice(first, first + size) for first in range(0, len(self), size))

    def finite_block(self, rows: slice) -> Block:
        if not np.isfinite((block := self.block(rows)).values).all():
            raise ValueError(NOT_FINITE)
        return block

    def peak(self) -> float:
        """The largest magnitude. It checks every value."""
        blocks = map(self.finite_block, self.slices(_SCANNED_ROWS))
        return max(float(np.abs(block.values).max()) for block in blocks)


def as_sparse(codes: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    """The same codes (n_samples, k), without their zeros."""
    if isinstance(codes, sparse.csr_array):
        return codes
    return sparse.csr_array(compress(np.asarray(codes, np.float64)), codes.shape, codes.dtype)


def gather(
    code: Callable[[slice], np.ndarray | sparse.csr_array],
    signals: Signals,
    n_atoms: int,
    block_rows: int,
    sparse_output: bool,
    n_jobs: int | None,
) -> Any:
    """The codes (n_samples, k) that `code` finds for each block. None for `n_jobs` spares BLAS."""
    dense = np.empty((0 if sparse_output else len(signals), n_atoms), signals.dtype)

    def place(rows: slice) -> sparse.csr_array | None:
        codes = code(rows)
        if sparse_output:
            return as_sparse(codes)
        if isinstance(codes, sparse.csr_array):
            codes.toarray(out=dense[rows])
        else:
            dense[rows] = codes
        return None

    slices = signals.slices(block_rows)
    blocks = list(map(place, slices) if n_jobs is None else in_threads(place, slices, n_jobs))
    if sparse_output:
        return sparse.vstack(blocks or [as_sparse(dense)], "csr", dense.dtype)
    return dense
