"""The head for images: SVMs that are linear in the features' main axes, and quadratic in a few.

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
from sdlrepro.pooled.calibration import Calibration, Labels, calibrate
from sdlrepro.pooled.features import Features, class_means
from sdlrepro.pooled.geometry import COARSE_WINDOWS
from sdlrepro.pooled.head import Head
from sdlrepro.pooled.products import Quadratic, project
from sdlrepro.pooled.svm import Design, solve_duals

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
    terms: tuple[np.ndarray, ...]  # as `Quadratic.axes`

    def coordinates(self, features: np.ndarray) -> list[np.ndarray]:
        """The z of a `Design`, and then each term's u."""
        centred = features - self.centre
        z = np.pad(centred @ self.linear.T, [(0, 0), (0, 1)], constant_values=_BIAS)
        return [z, *(project(centred, axes)[0] for axes in self.terms)]

    def head(self, design: Design, weights: np.ndarray) -> Head:
        linear, *others, _ = np.split(weights, design.starts, axis=1)
        terms = tuple(map(Quadratic, self.terms, map(np.ascontiguousarray, others)))
        slopes, bias = linear[:, :-1] @ self.linear, _BIAS * linear[:, -1]
        return Head(np.zeros((2, 0)), self.centre, slopes, bias, terms)


def find_axes(features: np.ndarray, n_windows: int, n_samples: int, n_classes: int) -> Axes:
    """For a training set of `n_samples`, from the features of at most a few thousand of them."""
    centre = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
    centred = features - centre
    sums, vectors = linalg.eigh(centred @ centred.T, driver="evd", overwrite_a=True)
    n_axes = min(_count_real(sums[::-1]), _MAX_AXES)
    sums, vectors = sums[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
    directions, variances = (vectors / np.sqrt(sums)).T @ centred, sums / len(features)
    rank = _SQUARED_AXES[n_samples > _MANY_SAMPLES]
    terms = [_half_whitened(directions[:rank], variances[:rank], side=1)] if n_axes else []
    if n_axes and n_windows > COARSE_WINDOWS:
        maps = centred.reshape(len(centred), -1, n_windows, n_windows)
        terms.append(_local_axes(maps, _local_rank(n_windows, n_samples, n_classes)))
    return Axes(centre, directions / np.sqrt(variances.sum()), tuple(terms))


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
    """As `Quadratic.axes`, scaled so that the first few do not make up all of the products."""
    spreads = np.sqrt(variances)
    axes = np.ascontiguousarray(directions.T / np.sqrt(spreads * spreads.sum()))
    return axes.reshape(-1, side, side, len(spreads))


class _Tried(NamedTuple):
    """One ridge, on some of the folds."""

    ridge: float
    duals: dict[int, np.ndarray]  # by the fold that was held out
    scores: np.ndarray
    calibration: Calibration


class SvmFitter:
    """A `HeadFitter` that lowers its ridge for as long as cross-validation gains by it."""

    def __init__(self, features: Features, labels: Labels, seed: int) -> None:
        self._labels, self._seed, self.folds = labels, seed, labels.draw_folds(seed)
        self.renew(features)
        design, numbers = self._design.shortened(), np.unique(self.folds[self.folds >= 0]).tolist()

        def tried(ridge: float, folds: list[int], earlier: _Tried) -> _Tried:
            """Solve these folds, from their earlier solutions, and keep the others."""

            def solve(fold: int) -> tuple[np.ndarray, np.ndarray]:
                duals = earlier.duals.get(fold, self._zeros()).copy()
                weights = self._solve(design, ridge, duals, fold)
                return duals, design.scores(weights, np.flatnonzero(self.folds == fold))

            duals, scores = earlier.duals.copy(), earlier.scores.copy()
            for fold, own in zip(folds, in_threads(solve, folds, features.n_jobs), strict=True):
                duals[fold], scores[self.folds == fold] = own
            is_held = np.isin(self.folds, list(duals))
            return _Tried(ridge, duals, scores, calibrate(scores, labels, is_held))

        n_deciding = 1 if len(labels.y) > _SOME_SAMPLES else len(numbers)  # folds are large then
        unscored = calibrate(self._zeros(), labels, np.zeros(len(labels.y), dtype=bool))
        best = _Tried(_UNVALIDATED_RIDGE, {}, self._zeros(), unscored)
        for ridge in _RIDGES:
            found, to_beat = tried(ridge, numbers[:n_deciding], best), best.calibration.loss
            if found.calibration.loss < to_beat:
                best = found
            if found.calibration.loss >= (1 - _MIN_GAIN) * to_beat:
                break
        whole = tried(best.ridge, numbers[n_deciding:], best)
        self.ridge, duals, self.scores, self.calibration = whole
        self._start = sum(duals.values(), self._zeros()) / max(len(duals), 1)

    def renew(self, features: Features) -> None:
        """Most features exist for only one block at a time."""
        vars(self).pop("_design", None)  # it is large
        y = self._labels.y
        first = stratified_order(y, self._seed)[:_SAMPLES_FOR_AXES]
        [n_windows], known = features.extractor.window_counts, features.of(first)
        self._axes = find_axes(known, n_windows, len(y), self._labels.n_classes)
        self.class_means = class_means(known, y[first])
        z, *vectors = features.gather(self._axes.coordinates, first, known)
        self._design = Design(z, tuple(vectors))

    def head(self) -> Head:
        self._solve(self._design.shortened(), self.ridge, duals := self._start.copy(), None)
        return self._axes.head(self._design, self._design.weights(duals))

    def _solve(
        self, design: Design, ridge: float, duals: np.ndarray, fold: int | None
    ) -> np.ndarray:
        y, weights, *_ = self._labels
        rng = np.random.default_rng([self._seed, 0 if fold is None else fold + 1])
        return solve_duals(
            design, y, ridge / weights, np.flatnonzero(self.folds != fold), duals, rng
        )

    def _zeros(self) -> np.ndarray:
        return np.zeros((len(self.folds), self._labels.n_classes), np.float32)
