"""Quadratic heads: SVMs that are linear in the features' main axes, and quadratic in a few.

On a fine grid of windows they are quadratic in each neighbourhood too; see `products`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from sdlrepro._base.threads import in_threads
from sdlrepro.data.splits import stratified_order
from sdlrepro.pooled.calibration import calibrate
from sdlrepro.pooled.features import Features, Pool
from sdlrepro.pooled.heads import Candidate, Centred, Fitted, Head, Summary
from sdlrepro.pooled.products import Products, project
from sdlrepro.pooled.svm import Design, solve_duals
from sdlrepro.pooled.targets import Targets

COARSE_WINDOWS = 4  # more in an image are too small to hold a pattern of patterns by themselves
_SAMPLES_FOR_AXES = 2000
_MAX_AXES = 768
_SOME_SAMPLES, _MANY_SAMPLES = 5000, 20_000
_SQUARED_AXES = (96, 160)  # with fewer samples, and with more
_LOCAL_SIDE = 2
_LOCAL_AXES, _FEWEST_LOCAL_AXES = (64, 128), 16
_VECTOR_VALUES, _WEIGHT_VALUES = 2**30, 2**21
_NEIGHBOURHOODS_FOR_AXES = 8000
_BIAS = 0.5  # the constant feature
_RIDGES = (5.0, 1.0, 0.2, 0.04)  # each starts from the solution of the one before
_MIN_GAIN = 0.01  # of the loss, to go on to a smaller ridge
_UNVALIDATED_RIDGE = 0.2


class Axes(NamedTuple):
    """Principal axes of the features, scaled so that z and u have a mean square of about 1."""

    centre: np.ndarray  # (n_features,)
    linear: np.ndarray  # (m, n_features)
    terms: tuple[np.ndarray, ...]  # as `Products.axes`

    def coordinates(self, features: np.ndarray) -> list[np.ndarray]:
        """The z of a `Design`, and then each term's u."""
        centred = features - self.centre
        z = np.pad(centred @ self.linear.T, [(0, 0), (0, 1)], constant_values=_BIAS)
        return [z, *(project(centred, axes)[0] for axes in self.terms)]

    def heads(
        self, pool: Pool, design: Design, weights: np.ndarray
    ) -> tuple[list[Head], np.ndarray]:
        """With their intercepts, from the SVMs' weights."""
        linear, *others, _ = np.split(weights, design.starts, axis=1)
        heads = [Head(pool, Centred(self.centre), linear[:, :-1] @ self.linear)]
        for axes, own in zip(self.terms, others, strict=True):
            # With one window, float32 would round by the other samples of a batch.
            exact = axes.astype(np.float64 if axes.shape[1] == 1 else np.float32)
            heads.append(Head(pool, Products(self.centre, exact), own))
        return heads, _BIAS * linear[:, -1]


class Principal(NamedTuple):
    """The principal components of the features of at most a few thousand training samples."""

    rows: np.ndarray
    features: np.ndarray  # (len(rows), n_features)
    centre: np.ndarray  # (n_features,)
    directions: np.ndarray  # (m, n_features)
    variances: np.ndarray  # (m,) falling

    @classmethod
    def of(cls, rows: np.ndarray, features: np.ndarray) -> "Principal":
        centre = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
        centred = features - centre
        short = min(centred, centred.T, key=len)
        sums, vectors = linalg.eigh(short @ short.T, driver="evd", overwrite_a=True)
        n_axes = min(_count_real(sums[::-1]), _MAX_AXES)
        sums, vectors = sums[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
        directions = (vectors / np.sqrt(sums)).T @ centred if short is centred else vectors.T
        return cls(rows, features, centre, directions, sums / len(features))

    def axes(self, n_windows: int, n_samples: int, n_classes: int) -> Axes:
        """For a training set of `n_samples`."""
        _, features, centre, directions, variances = self
        rank = _SQUARED_AXES[n_samples > _MANY_SAMPLES]
        terms = [_half_whitened(directions[:rank], variances[:rank], 1)] if len(variances) else []
        if terms and n_windows > COARSE_WINDOWS:
            maps = (features - centre).reshape(len(features), -1, n_windows, n_windows)
            terms.append(_local_axes(maps, _local_rank(n_windows, n_samples, n_classes)))
        return Axes(centre, directions / np.sqrt(variances.sum()), tuple(terms))


def find_principal(features: Features, targets: Targets, pool: Pool, seed: int) -> Principal:
    rows = stratified_order(targets.strata, seed)[: max(_SAMPLES_FOR_AXES, targets.values.shape[1])]
    return Principal.of(rows, features.with_pools([pool]).of(rows)[pool])


def _local_rank(n_windows: int, n_samples: int, n_classes: int) -> int:
    """More samples pay for more axes, until their vectors or the classes' weights fill memory."""
    worthwhile = _LOCAL_AXES[n_samples > _SOME_SAMPLES]
    n_vectors = n_samples * (n_windows - _LOCAL_SIDE + 1) ** 2
    room = min(_VECTOR_VALUES // n_vectors, math.isqrt(_WEIGHT_VALUES // (2 * n_classes)))
    return max(min(worthwhile, room), _FEWEST_LOCAL_AXES)


def _local_axes(maps: np.ndarray, rank: int) -> np.ndarray:
    """The principal axes of the neighbourhoods in centred maps (n, n_maps, grid, grid)."""
    near = np.moveaxis(sliding_window_view(maps, (_LOCAL_SIDE,) * 2, axis=(2, 3)), 1, 3)
    rng, places = np.random.default_rng(0), np.argwhere(np.ones(near.shape[:3]))
    drawn = rng.permutation(places)[:_NEIGHBOURHOODS_FOR_AXES]
    rows = near[*drawn.T].reshape(len(drawn), -1)
    _, singular, directions = randomized_svd(rows, rank, n_iter=3, random_state=0)
    rank = _count_real(singular**2)
    return _half_whitened(directions[:rank], singular[:rank] ** 2 / len(rows), _LOCAL_SIDE)


def _count_real(sums: np.ndarray) -> int:
    """How many of these falling sums of squares are more than rounding."""
    return int(np.count_nonzero(sums > max(1e-6 * sums[0], 1e-10)))


def _half_whitened(directions: np.ndarray, variances: np.ndarray, side: int) -> np.ndarray:
    """As `Products.axes`, scaled so that the first few do not make up all of the products."""
    spreads = np.sqrt(variances)
    axes = np.ascontiguousarray(directions.T / np.sqrt(spreads * spreads.sum()))
    return axes.reshape(-1, side, side, len(spreads))


class _Tried(NamedTuple):
    """One ridge, on some of the folds."""

    ridge: float
    duals: dict[int, np.ndarray]  # by the fold that was held out
    scores: np.ndarray
    loss: float


def svm_candidate(
    features: Features, targets: Targets, pool: Pool, principal: Principal, seed: int
) -> Candidate:
    """On a pool of mean codes. The ridge is lowered for as long as cross-validation gains by it."""
    held, n_jobs = [_describe(features, targets, pool, principal)], features.n_jobs
    zeros, short = np.zeros(targets.values.shape, "f"), held[0][1].shortened(n_jobs)
    folds = np.unique(targets.folds[targets.folds >= 0]).tolist()

    def solve(design: Design, ridge: float, duals: np.ndarray, fold: int | None) -> np.ndarray:
        rng = np.random.default_rng([seed, 0 if fold is None else fold + 1])
        rows = np.flatnonzero(targets.folds != fold)
        return solve_duals(design, targets.values, ridge / targets.weights, rows, duals, rng)

    def tried(design: Design, ridge: float, some: list[int], earlier: _Tried) -> _Tried:
        """Solve some folds, from their earlier solutions, and keep the others."""

        def validate(fold: int) -> tuple[np.ndarray, np.ndarray]:
            weights = solve(design, ridge, duals := earlier.duals.get(fold, zeros).copy(), fold)
            return duals, design.scores(weights, np.flatnonzero(targets.folds == fold))

        duals, scores = earlier.duals.copy(), earlier.scores.copy()
        for fold, own in zip(some, in_threads(validate, some, n_jobs), strict=True):
            duals[fold], scores[targets.folds == fold] = own
        return _Tried(ridge, duals, scores, calibrate([scores], targets).losses.sum() or np.inf)

    n_deciding = 1 if len(zeros) > _SOME_SAMPLES else len(folds)  # folds are large then
    best = _Tried(_UNVALIDATED_RIDGE, {}, zeros + np.nan, np.inf)
    for ridge in _RIDGES:
        found, to_beat = tried(short, ridge, folds[:n_deciding], best), best.loss
        best = found if found.loss < to_beat else best
        if found.loss >= (1 - _MIN_GAIN) * to_beat:
            break
    best = tried(short, best.ridge, folds[n_deciding:], best)

    def fit(moved: Features | None) -> Fitted:
        if moved:
            held.clear()  # the design is large
            held.append(_describe(moved, targets, pool, find_principal(moved, targets, pool, seed)))
        [(axes, design, summary)] = held
        duals = sum(best.duals.values(), zeros) / max(len(best.duals), 1)
        solve(design.shortened(n_jobs), best.ridge, duals, None)
        return Fitted(*axes.heads(pool, design, design.weights(duals)), {pool: summary})

    return Candidate((pool,), best.scores, fit)


def _describe(
    features: Features, targets: Targets, pool: Pool, principal: Principal
) -> tuple[Axes, Design, Summary]:
    """Most features exist for only one block at a time."""
    features, rows, known = features.with_pools([pool]), principal.rows, principal.features
    n_windows = math.isqrt(pool.pooling.size_for_atom(features.extractor.dictionaries[0]))
    axes = principal.axes(n_windows, *targets.values.shape)
    z, *vectors = features.gather(lambda own: axes.coordinates(own[pool]), rows, {pool: known})
    return axes, Design(z, tuple(vectors)), Summary.of(known, targets, rows)
