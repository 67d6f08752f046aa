"""SPAMS's online dictionary learning and its lasso, as a transformer."""

from typing import Self

import numpy as np
import spams


class SpamsCoding:
    """Its 100 iterations of 512 signals are about what `SparseCoding` takes by default."""

    def __init__(self, n_components: int, kappa: float, n_jobs: int = 1) -> None:
        self.n_components, self.n_jobs = n_components, n_jobs
        self.keys = {"lambda1": kappa / 2, "numThreads": n_jobs}

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.atoms_ = spams.trainDL(X.T, K=self.n_components, iter=100, verbose=False, **self.keys)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return spams.lasso(X.T, self.atoms_, **self.keys).T.toarray()
