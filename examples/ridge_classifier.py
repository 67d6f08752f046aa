"""A method of your own, as a column of Table 1.

From this folder:  sdlrepro run table1 --configfile ridge.yaml
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class ClassRidge(ClassifierMixin, BaseEstimator):
    """Pick the class whose samples rebuild a signal at the least cost, under a ridge penalty."""

    def __init__(self, ridge: float = 0.1) -> None:
        self.ridge = ridge

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, penalty = np.unique(y), self.ridge * np.eye(X.shape[1])
        self.forms_ = [np.linalg.inv(X[y == c].T @ X[y == c] + penalty) for c in self.classes_]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[np.argmin([np.vecdot(X @ form, X) for form in self.forms_], axis=0)]
