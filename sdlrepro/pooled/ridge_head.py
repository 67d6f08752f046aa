"""Linear heads: a kernel ridge regression on each family of pools.

Which features matter differs from one data set to the next, and the others only add noise. So each
family is a candidate of its own. Of many samples, it works in the span of some (the Nyström
method), which keeps the time linear.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import in_threads
from sdlrepro.pooled.features import KEPT_VALUES, Features, Pool, Pooled
from sdlrepro.pooled.heads import Candidate, Centred, Fitted, Head, Ramps, Summary, ramps
from sdlrepro.pooled.masking import Masked
from sdlrepro.pooled.ridge import KernelRidge, Ridge
from sdlrepro.pooled.scaling import LEAST_SPREAD, Moments, scaled
from sdlrepro.pooled.targets import Penalty, Targets

_MAX_BASIS = 1500  # samples, or fewer if they have very many features or very few,
_KERNEL_VALUES = 2**24  # or if there are very many others,
_MIN_BASIS = 256  # but not fewer than this
# So many samples choose the penalty for classes, since it hardly depends on their number.
_N_TUNED, _TUNED_OF_A_CLASS = 256, 4
_N_RAMPS, _FEWEST_RAMPS, _ALL_RAMPS = 8, 3, 2**14  # for each feature, and for a pool
_LEAST_STEP = 1e-4  # between knots, in standard deviations of the inputs
_JITTER = {"float32": 1e-4, "float64": 1e-11}  # makes a kernel positive in spite of rounding


class Basis:
    """One pool's features of some samples, scaled to a mean square of 1.

    Features without atoms measure levels, and are first expanded in ramps, unless they are to act
    linearly. Then they get float64, since a spectrum's faintest components may hold the answer.
    """

    def __init__(self, pool: Pool, features: np.ndarray, summary: Summary) -> None:
        self.summary, moments = summary, summary.moments
        is_bent = not (pool.pooling.has_atoms or pool.pooling.is_linear)
        self._pool, self._knots = pool, _find_knots(features, moments.means) if is_bent else None
        self.real = np.float64 if pool.pooling.is_linear else features.dtype
        expanded = self._expanded(features)
        moments = Moments.of(expanded) if is_bent else moments
        gains = moments.gains(pool.pooling.damping) * (moments.spreads > LEAST_SPREAD)
        self._centre = moments.means
        self._gains = gains / (np.linalg.norm(gains * moments.spreads) or 1)
        self._samples = scaled(expanded, self._centre, self._gains, self.real)

    def kernel(self, pooled: Pooled | None) -> np.ndarray:
        """The products (n, n_basis) of other samples with these, or their own."""
        own = self._samples
        if pooled:
            own = scaled(self._expanded(pooled[self._pool]), self._centre, self._gains, self.real)
        return own @ self._samples.T

    def head(self, duals: np.ndarray) -> Head:
        """From the coefficients (n_basis, n_outputs) of the `kernel`."""
        knots, centre = self._knots, self._centre
        weights = duals.T.astype(self.real) @ self._samples * self._gains
        return Head(self._pool, Centred(centre) if knots is None else Ramps(knots, centre), weights)

    def _expanded(self, features: np.ndarray) -> np.ndarray:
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
    features, order = features.with_pools(chain(*families)), targets.by_turns(seed)
    n, n_features, n_strata = len(order), features.extractor.n_features, targets.strata.max() + 1
    room = min(KEPT_VALUES // n_features, _N_RAMPS * n_features, _KERNEL_VALUES // n, _MAX_BASIS)
    first, rest = np.split(order, [max(room, _MIN_BASIS, n_strata)])
    known, pools = features.of(first), features.extractor.pools

    def basis(pool: Pool) -> Basis:
        return Basis(pool, own := known.pop(pool), Summary.of(own, targets, first))

    bases = dict(zip(pools, in_threads(basis, pools, features.n_jobs), strict=True))

    def kernel_of(family: tuple[Pool, ...], pooled: Pooled | None = None) -> np.ndarray:
        return np.mean([bases[pool].kernel(pooled) for pool in family], axis=0)

    def kernels_of(pooled: Pooled) -> list[np.ndarray]:
        return [kernel_of(family, pooled) for family in families]

    # From here on the samples are in that order, and the masked copies follow them.
    m, places, even = len(first), order.argsort(), targets.evened().take(order)
    owners = places[masked.owners] if masked else first[:0]
    blocks = chain((places[rows] - m, parts) for rows, parts in features.map(kernels_of, rest))
    if masked:
        copies = Features(features.extractor, masked.inputs, features.n_jobs)
        of_copies = copies.map(kernels_of, np.arange(len(owners)))
        blocks = chain(blocks, ((n - m + rows, parts) for rows, parts in of_copies))
    others = [np.empty((n - m + len(owners), m), bases[own[0]].real) for own in families]
    for rows, parts in blocks:
        for kernel, part in zip(others, parts, strict=True):
            kernel[rows] = part

    def candidate(index: int) -> Candidate:
        family, chosen, rows = families[index], penalty, others[index].astype(float)
        kernel = kernel_of(family).astype(float)
        kernel.flat[:: m + 1] += _JITTER[others[index].dtype.name] * (1 + kernel.diagonal())
        n_tuned = min(max(_N_TUNED, _TUNED_OF_A_CLASS * n_strata), m)
        if chosen is None and n_strata > 1 and n > 1.2 * n_tuned:
            some = even.take(np.arange(n_tuned))
            chosen, _ = some.tune(KernelRidge(kernel[:n_tuned, :n_tuned], some).held_out)
        if n == m:
            ridge: Ridge = KernelRidge(kernel, even, chosen)
        else:  # the design is z = L⁻¹k, where LLᵀ is the kernel of the basis
            factor = linalg.cholesky(kernel, lower=True)
            rows = linalg.solve_triangular(factor, rows.T, lower=True).T
            ridge = Ridge(np.vstack([factor, rows[: n - m]]), even, chosen)
        if chosen is None:
            chosen, scores = even.tune(ridge.held_out)
        else:
            scores = ridge.held_out(float(chosen)) if penalty is None else np.zeros(n)
        duals, intercepts = ridge.solve(chosen)
        if n > m:
            duals = linalg.solve_triangular(factor, duals, lower=True, trans="T")
        heads = [bases[pool].head(duals / len(family)) for pool in family]
        fitted = Fitted(heads, intercepts, {pool: bases[pool].summary for pool in family})

        def fit(moved: Features | None) -> Fitted:
            if moved is None:
                return fitted
            return ridge_candidates(moved, targets, [family], seed, None, chosen)[0].fit(None)

        if not masked:
            return Candidate(family, scores[places], fit)
        copied = ridge.held_out_copies(float(chosen), rows[n - m :], owners)
        return Candidate(family, scores[places], fit, copied)

    return list(in_threads(candidate, range(len(families)), features.n_jobs))


def _find_knots(features: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each feature's quantiles (n_ramps + 1, n_features), moved apart where they coincide."""
    ordered = np.sort(np.where(np.isnan(features), usual, features).T).T
    n_ramps = np.clip(_ALL_RAMPS // features.shape[1], _FEWEST_RAMPS, _N_RAMPS)
    steps = np.arange(n_ramps + 1)[:, None]
    below, fractions = np.divmod(steps * (len(ordered) - 1) / n_ramps, 1)
    low, high = (ordered.take(below[:, 0].astype(int) + up, 0, mode="clip") for up in (0, 1))
    knots = low + fractions * (high - low)  # as np.quantile, which takes several times as long
    return (knots + (steps - n_ramps / 2) * _LEAST_STEP * (1 + abs(knots).max(axis=0))).astype("f")
