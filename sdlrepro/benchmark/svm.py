"""Table 1's Gaussian SVM."""

from collections.abc import Callable
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

_MAX_PRECOMPUTED = 8000  # samples, whose kernel then takes 0.5 GB
_BLOCK_ROWS = 1024


class GaussianSVM(ClassifierMixin, BaseEstimator):
    """`SVC(C=C, gamma=gamma)`, with the kernel from one matrix product where it fits in memory.

    That gives the same model, and makes the search several times faster.
    """

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.samples_ = X if len(X) <= _MAX_PRECOMPUTED else None
        kernel = "rbf" if self.samples_ is None else "precomputed"
        self.svm_ = SVC(C=self.C, gamma=self.gamma, kernel=kernel, cache_size=400)
        self.classes_ = self.svm_.fit(self._input(X), y).classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._in_blocks(self.svm_.predict, X)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self._in_blocks(self.svm_.decision_function, X)

    def _in_blocks(self, method: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
        blocks = gen_batches(len(X), _BLOCK_ROWS)
        return np.concatenate([method(self._input(X[rows])) for rows in blocks])

    def _input(self, X: np.ndarray) -> np.ndarray:
        return X if self.samples_ is None else rbf_kernel(X, self.samples_, gamma=self.gamma)
