"""A new classifier, to be compared with the others."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class NearestSubspace(ClassifierMixin, BaseEstimator):
    """Pick the class whose first `rank` principal axes keep most of a signal."""

    def __init__(self, rank: int = 3) -> None:
        self.rank = rank

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        bases = (np.linalg.svd(X[y == label], full_matrices=False).Vh for label in self.classes_)
        self.axes_ = [basis[: self.rank] for basis in bases]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        kept = [np.linalg.norm(X @ axes.T, axis=1) for axes in self.axes_]
        return self.classes_[np.argmax(kept, axis=0)]
