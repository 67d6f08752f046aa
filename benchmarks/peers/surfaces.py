"""Two classical ways to find defects in grey images (n, height, width). Neither is tuned."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter
from skimage.feature import multiscale_basic_features
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

_QUANTILES = [0, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 1]
_SIDE, _STRIDE, _N_PATCHES, _N_AXES = 16, 4, 50_000, 16


def filter_forest() -> Pipeline:
    """A random forest on the quantiles of scikit-image's filters, at scales of 1 to 8 pixels."""
    return make_pipeline(FunctionTransformer(_quantiles), RandomForestClassifier(500))


class PatchPCA(OutlierMixin, BaseEstimator):
    """An image is as strange as the place that the main axes of normal patches explain worst."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        drawn = [rng.choice(_patches(x).reshape(-1, _SIDE**2), _N_PATCHES // len(X)) for x in X]
        self.pca_ = PCA(_N_AXES, random_state=self.random_state).fit(np.vstack(drawn))
        self.offset_ = np.quantile(self.score_samples(X), 0.05)
        return self

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return -np.array([uniform_filter(self._errors(image), 3).max() for image in X])

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.score_samples(X) - self.offset_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _errors(self, image: np.ndarray) -> np.ndarray:
        centred = _patches(image) - self.pca_.mean_
        return (centred**2).sum(axis=2) - ((centred @ self.pca_.components_.T) ** 2).sum(axis=2)


def _quantiles(X: np.ndarray) -> np.ndarray:
    filtered = (
        multiscale_basic_features(_exposed(x), sigma_min=1, sigma_max=8, workers=1) for x in X
    )
    return np.array([np.quantile(maps, _QUANTILES, axis=(0, 1)).ravel() for maps in filtered])


def _patches(image: np.ndarray) -> np.ndarray:
    """(rows, columns, side²)"""
    windows = sliding_window_view(_exposed(image), (_SIDE, _SIDE))[::_STRIDE, ::_STRIDE]
    return windows.reshape(*windows.shape[:2], -1)


def _exposed(image: np.ndarray) -> np.ndarray:
    """The same picture in any light."""
    return image / np.float32(image.mean() or 1)
