"""The head for images: SVMs that are linear in the features' main axes, and quadratic in a few."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from sdlrepro._base.threads import in_threads
from sdlrepro.data.splits import stratified_order
from sdlrepro.pooled.calibration import Labels, calibrate
from sdlrepro.pooled.features import Features, class_means
from sdlrepro.pooled.head import Head, bounded
from sdlrepro.pooled.svm import Design, Weights, solve_duals, weights_of

_SAMPLES_FOR_AXES = 2000
_MAX_AXES = 768
_MANY_SAMPLES = 20_000
_SQUARED_AXES = (96, 160)  # with fewer samples, and with more
_BIAS = 0.5  # the constant feature
_RIDGES = (5.0, 1.0, 0.2, 0.04)  # each starts from the solution of the one before
_MIN_GAIN = 0.01  # of the loss, to go on to a smaller ridge
_UNVALIDATED_RIDGE = 0.2


class Axes(NamedTuple):
    """Principal axes of the features, scaled so that z and u have a mean square of about 1."""

    centre: np.ndarray  # (n_features,)
    linear: np.ndarray  # (m, n_features)
    squared: np.ndarray  # (r, n_features)

    def design(self, features: np.ndarray) -> Design:
        centred = features - self.centre
        z = np.pad(centred @ self.linear.T, [(0, 0), (0, 1)], constant_values=_BIAS)
        return Design(z, bounded(centred @ self.squared.T)[0])

    def head(self, weights: Weights) -> Head:
        linear, bias = weights.linear[:, :-1] @ self.linear, _BIAS * weights.linear[:, -1]
        return Head(np.zeros((2, 0)), self.centre, self.squared, linear, weights.squared, bias)


def find_axes(features: np.ndarray, n_samples: int) -> Axes:
    """For a training set of `n_samples`, from the features of at most a few thousand of them."""
    centre = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
    centred = features - centre
    sums, vectors = linalg.eigh(centred @ centred.T, driver="evd", overwrite_a=True)
    n_axes = min(np.count_nonzero(sums > max(1e-6 * sums[-1], 1e-10)), _MAX_AXES)
    sums, vectors = sums[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
    directions, variances = (vectors / np.sqrt(sums)).T @ centred, sums / len(features)
    # Half-way to whitening, so that the first few axes do not make up all of the products.
    spreads = np.sqrt(variances[: _SQUARED_AXES[n_samples > _MANY_SAMPLES]])
    squared = directions[: len(spreads)] / np.sqrt(spreads * spreads.sum())[:, None]
    return Axes(centre, directions / np.sqrt(variances.sum()), squared)


class SvmFitter:
    """A `HeadFitter` that lowers its ridge for as long as cross-validation gains by it."""

    def __init__(self, features: Features, labels: Labels, seed: int) -> None:
        self._labels, self._seed, self.folds = labels, seed, labels.draw_folds(seed)
        self.renew(features)
        self.scores, is_held = self._zeros(), self.folds >= 0
        self._duals = {fold: self._zeros() for fold in np.unique(self.folds[is_held]).tolist()}
        self.ridge = _UNVALIDATED_RIDGE
        self.calibration = calibrate(self.scores, labels, np.zeros_like(is_held))
        design = self._design.shortened()

        def solve(ridge: float, fold: int) -> tuple[np.ndarray, np.ndarray]:
            duals = self._duals[fold].copy()
            return duals, self._solve(design, ridge, duals, fold)[self.folds == fold]

        for ridge in _RIDGES:
            duals, scores = {}, self._zeros()
            solved = in_threads(partial(solve, ridge), self._duals, features.n_jobs)
            for fold, solution in zip(self._duals, solved, strict=True):
                duals[fold], scores[self.folds == fold] = solution
            tried, to_beat = calibrate(scores, labels, is_held), self.calibration.loss
            if tried.loss < to_beat:
                self.ridge, self.calibration, self.scores, self._duals = ridge, tried, scores, duals
            if tried.loss >= (1 - _MIN_GAIN) * to_beat:
                break

    def renew(self, features: Features) -> None:
        """Most features exist for only one block at a time."""
        vars(self).pop("_design", None)  # it is large
        order = stratified_order(self._labels.y, self._seed)
        first, rest = np.split(order, [_SAMPLES_FOR_AXES])
        self._axes = find_axes(known := features.of(first), len(order))
        self.class_means = class_means(known, self._labels.y[first])
        start = self._axes.design(known)
        design = Design(*(np.empty((len(order), part.shape[1]), np.float32) for part in start))
        design.linear[first], design.squared[first] = start
        for rows, part in features.map(self._axes.design, rest):
            design.linear[rows], design.squared[rows] = part
        self._design = design

    def head(self, without_fold: int | None = None) -> Head:
        if without_fold is None:
            self._solve(self._design.shortened(), self.ridge, duals := self._zeros(), None)
        else:
            duals = self._duals[without_fold]
        return self._axes.head(weights_of(self._design, duals))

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
