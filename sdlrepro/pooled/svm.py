"""One-vs-all linear SVMs with the squared hinge loss, on tens of thousands of products.

scikit-learn's solvers would need all the products at once, or the kernel matrix: gigabytes either
way for 60,000 samples. Dual coordinate ascent (Hsieh et al., 2008) needs a few samples' at a time.
"""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import in_threads, stop_if_abandoned
from sdlrepro.coding.compiler import kernel
from sdlrepro.coding.simd import LANES
from sdlrepro.coding.solvers import warn_unconverged
from sdlrepro.pooled.products import count_products, products

_TOLERANCE = 0.05  # on the margins, whose goal is 1, in root mean square
_JITTER = 1e-4  # makes a kernel positive in spite of float32
_SAFE_MARGIN = 1.15  # a sample beyond it is set aside until the next check of all
_MAX_CHECKS = 20
_MAX_SWEEPS = 100
_FEW_SAMPLES = 2500  # up to here, a factor of the kernel matrix is the shorter form
_PIECE = 32  # samples whose products exist at a time
_LARGE_PIECE = 500


class Design(NamedTuple):
    """A sample is z, followed by the `products` of each term's u. All is float32."""

    linear: np.ndarray  # (n_samples, m) z
    vectors: tuple[np.ndarray, ...] = ()  # for each term, u (n_samples, n_places, r)

    @property
    def starts(self) -> list[int]:
        """Where each term's products begin, and where the last end."""
        sizes = (count_products(*u.shape[1:]) for u in self.vectors)
        return list(accumulate(sizes, initial=self.linear.shape[1]))

    def spelled_out(self, rows: np.ndarray) -> np.ndarray:
        """(len(rows), all values and 16 zeros)."""
        starts = self.starts
        samples = np.empty((len(rows), starts[-1] + LANES), np.float32)
        samples[:, : starts[0]] = self.linear[rows]
        for u, start in zip(self.vectors, starts, strict=False):
            products(u[rows], samples, start)
        samples[:, starts[-1] :] = 0
        return samples

    def pieces(
        self, rows: np.ndarray, size: int = _PIECE
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of the rows at a time, and their samples spelled out."""
        for first in range(0, len(rows), size):
            stop_if_abandoned()
            yield (own := rows[first : first + size]), self.spelled_out(own)

    def shortened(self, n_jobs: int | None = None) -> "Design":
        """A design with the same kernel, and so the same dual solutions, that is quicker to use."""
        if (n := len(self.linear)) > _FEW_SAMPLES:
            return self
        lower = np.zeros((n, n))

        def fill(rows: np.ndarray) -> None:
            samples, own = self.spelled_out(rows), lower[rows[0] : rows[-1] + 1]
            own[:, rows] = samples @ samples.T + _JITTER * np.eye(len(rows))
            for earlier, others in self.pieces(np.arange(rows[0]), _LARGE_PIECE):
                own[:, earlier[0] : earlier[-1] + 1] = samples @ others.T

        pieces = np.split(np.arange(n), range(_LARGE_PIECE, n, _LARGE_PIECE))
        list(in_threads(fill, pieces[::-1], n_jobs))  # the longest first
        return Design(np.ascontiguousarray(linalg.cholesky(lower, lower=True), np.float32))

    def weights(self, duals: np.ndarray) -> np.ndarray:
        """The primal solution (n_classes, all values), from signed duals (n_samples, n_classes)."""
        weights = np.zeros((duals.shape[1], self.starts[-1] + LANES), np.float32)
        for rows, samples in self.pieces(np.flatnonzero(duals.any(axis=1)), 4 * _PIECE):
            weights += duals[rows].T @ samples
        return weights

    def scores(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.vstack([samples @ weights.T for _, samples in self.pieces(rows)])


def solve_duals(
    design: Design,
    signs: np.ndarray,
    ridges: np.ndarray,
    rows: np.ndarray,
    duals: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Minimise Σ max(0, 1 ∓ score)²/ridge + ‖θ‖² over some rows, and return θ.

    Each sample has its own ridge, which is smaller the more it weighs.
    `duals` (n_samples, n_classes), float32, holds the start, and then the solution.
    """
    weights, open_ = design.weights(duals), np.ones(duals.shape, dtype=bool)

    def sweep() -> float:
        """Return the gaps' root mean square, as they were before each was closed."""
        pieces = design.pieces(rng.permutation(rows[open_[rows].any(axis=1)]))
        squares = sum(_sweep(*piece, signs, ridges, open_, duals, weights) for piece in pieces)
        return math.sqrt(squares / max(int(np.count_nonzero(duals)), 1))

    sweep()
    for _ in range(_MAX_CHECKS):
        for _ in range(_MAX_SWEEPS):
            if sweep() < _TOLERANCE:
                break
        open_[:] = True
        if sweep() < 2 * _TOLERANCE:
            return weights
    warn_unconverged("The classifier on the pooled codes reached its iteration limit.")
    return weights


@kernel
def _sweep(
    rows: np.ndarray,
    samples: np.ndarray,
    signs: np.ndarray,
    ridges: np.ndarray,
    open_: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Make each open dual coefficient exact in turn. Return the sum of the squared gaps it met."""
    squares = 0.0
    for turn, row in enumerate(rows):
        z, ridge, energy = samples[turn], ridges[row], np.float32(0)
        for j in range(len(z)):
            energy += z[j] * z[j]
        for label in range(len(weights)):
            if not open_[row, label]:
                continue
            w, score = weights[label], np.float32(0)
            for j in range(len(z)):
                score += w[j] * z[j]
            sign, curvature, old = signs[row, label], energy + ridge, abs(duals[row, label])
            new = max(old + (1 - sign * score - ridge * old) / curvature, 0.0)
            open_[row, label] = new > 0 or sign * score < _SAFE_MARGIN
            if new != old:
                squares += ((new - old) * curvature) ** 2
                duals[row, label], change = sign * new, np.float32(sign * (new - old))
                for j in range(len(z)):
                    w[j] += change * z[j]
    return squares
