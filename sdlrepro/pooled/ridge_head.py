"""Linear heads: a kernel ridge regression on each family of pools.

Which features matter differs from one data set to the next, and the others only add noise. So each
family is a candidate of its own. It works in the span of a bounded number of samples (the Nyström
method), which keeps the time linear.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import in_threads
from sdlrepro.pooled.features import KEPT_VALUES, Features, Pool, Pooled, known_means
from sdlrepro.pooled.heads import Candidate, Centred, Fitted, Head, Ramps, ramps, summarise
from sdlrepro.pooled.masking import Masked
from sdlrepro.pooled.ridge import Ridge
from sdlrepro.pooled.targets import Penalty, Targets

_MAX_BASIS = 1500  # samples, or fewer if they have very many features or very few,
_KERNEL_VALUES = 2**24  # or if there are very many others,
_MIN_BASIS = 256  # but not fewer than this
_N_RAMPS = 8
_LEAST_STEP = 1e-4  # between knots, in standard deviations of the inputs
_LEAST_SPREAD = 1e-5  # less is only rounding
_JITTER = {"float32": 1e-4, "float64": 1e-11}  # makes a kernel positive in spite of rounding


class Basis:
    """One pool's features of some samples, scaled to a mean square of 1, in place.

    Features without atoms measure levels, and are first expanded in ramps, unless they are to act
    linearly. Then they get float64, since a spectrum's faintest components may hold the answer.
    """

    def __init__(self, pool: Pool, features: np.ndarray) -> None:
        is_bent = not (pool.pooling.has_atoms or pool.pooling.is_linear)
        self._pool, self._knots = pool, _find_knots(features) if is_bent else None
        self._samples = samples = self._expanded(features)
        self._centre = known_means(samples)
        samples -= self._centre
        samples[np.isnan(samples)] = 0
        spreads = np.sqrt(np.einsum("ij,ij->j", samples, samples) / len(samples))
        damping = pool.pooling.damping * spreads.mean()
        gains = (spreads > _LEAST_SPREAD) / (spreads + damping + _LEAST_SPREAD)
        self._gains = gains / (np.linalg.norm(gains * spreads) or 1)
        samples *= self._gains

    def kernel(self, pooled: Pooled | None) -> np.ndarray:
        """The products (n, n_basis) of other samples with these, or their own."""
        scaled = self._samples
        if pooled:
            scaled = (self._expanded(pooled[self._pool]) - self._centre) * self._gains
            scaled[np.isnan(scaled)] = 0
        return scaled @ self._samples.T

    def head(self, duals: np.ndarray) -> Head:
        """From the coefficients (n_basis, n_outputs) of the `kernel`."""
        knots, centre = self._knots, self._centre
        weights = duals.T.astype(centre.dtype) @ self._samples * self._gains
        return Head(self._pool, Centred(centre) if knots is None else Ramps(knots, centre), weights)

    def _expanded(self, features: np.ndarray) -> np.ndarray:
        if self._pool.pooling.is_linear:
            return features.astype(np.float64)
        return features if self._knots is None else ramps(features, self._knots)


def ridge_candidates(
    features: Features,
    targets: Targets,
    families: Sequence[tuple[Pool, ...]],
    seed: int,
    masked: Masked | None = None,
    penalty: Penalty | None = None,
) -> list[Candidate]:
    """One for each family. Without a `penalty`, leaving out each group in turn picks its own."""
    features, even, n = features.with_pools(chain(*families)), targets.evened(), len(targets.values)
    n_features = features.extractor.n_features
    room = min(KEPT_VALUES // n_features, _N_RAMPS * n_features, _KERNEL_VALUES // n, _MAX_BASIS)
    first, rest = np.split(targets.by_turns(seed), [max(room, _MIN_BASIS, even.strata.max() + 1)])
    summaries = summarise(known := features.of(first), targets, first)
    bases = {pool: Basis(pool, known.pop(pool)) for pool in features.extractor.pools}

    def kernels_of(pooled: Pooled | None) -> list[np.ndarray]:
        return [np.mean([bases[pool].kernel(pooled) for pool in own], axis=0) for own in families]

    owners = masked.owners if masked else first[:0]
    kernels = kernels_of(None)
    blocks = chain([(first, kernels)], features.map(kernels_of, rest))
    if masked:
        copies = Features(features.extractor, masked.inputs, features.n_jobs)
        of_copies = copies.map(kernels_of, np.arange(len(owners)))
        blocks = chain(blocks, ((n + rows, parts) for rows, parts in of_copies))
    kernels = [np.empty((n + len(owners), len(first)), own.dtype) for own in kernels]
    for rows, parts in blocks:
        for kernel, part in zip(kernels, parts, strict=True):
            kernel[rows] = part

    def candidate(index: int) -> Candidate:
        """The design is z = L⁻¹k, where LLᵀ is the kernel of the basis."""
        family, kernel = families[index], kernels[index]
        jitter = _JITTER[kernel.dtype.name] * np.diag(1 + kernel[first].diagonal().astype(float))
        factor = linalg.cholesky(kernel[first] + jitter, lower=True)
        design = linalg.solve_triangular(factor, kernel.T, lower=True).T
        ridge = Ridge(design[:n], even)
        chosen, scores = even.tune(ridge.held_out) if penalty is None else (penalty, np.zeros(0))
        slopes, intercepts = ridge.solve(chosen)
        duals = linalg.solve_triangular(factor, slopes, lower=True, trans="T") / len(family)
        heads = [bases[pool].head(duals) for pool in family]
        fitted = Fitted(heads, intercepts, {pool: summaries[pool] for pool in family})

        def fit(moved: Features | None) -> Fitted:
            if moved is None:
                return fitted
            return ridge_candidates(moved, targets, [family], seed, None, chosen)[0].fit(None)

        copied = ridge.held_out_copies(float(chosen), design[n:], owners) if masked else np.zeros(0)
        return Candidate(family, scores, fit, copied)

    return list(in_threads(candidate, range(len(families)), features.n_jobs))


def _find_knots(features: np.ndarray) -> np.ndarray:
    """Each feature's quantiles (n_ramps + 1, n_features), moved apart where they coincide."""
    ordered = np.sort(np.where(np.isnan(features), known_means(features), features).T).T
    steps = np.arange(_N_RAMPS + 1)[:, None]
    below, fractions = np.divmod(steps * (len(ordered) - 1) / _N_RAMPS, 1)
    low, high = (ordered.take(below[:, 0].astype(int) + up, 0, mode="clip") for up in (0, 1))
    knots = low + fractions * (high - low)  # as np.quantile, which takes several times as long
    return (knots + (steps - _N_RAMPS / 2) * _LEAST_STEP * (1 + abs(knots).max(axis=0))).astype("f")
