"""Sparse representation classification (SRC; Wright et al., 2009), as a column of Table 1.

From this folder:  sdlrepro run src/paper/table1.md --configfile src.yaml
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro import sparse_code


class SRC(ClassifierMixin, BaseEstimator):
    """Code a signal over the training samples, and pick the class whose own part rebuilds it best.

    `kappa` is the weight of sparsity. At most `atoms_per_class` samples of a class become atoms.
    """

    def __init__(
        self, kappa: float = 0.1, atoms_per_class: int = 200, random_state: int | None = None
    ) -> None:
        self.kappa = kappa
        self.atoms_per_class = atoms_per_class
        self.random_state = random_state  # the workflow fills this in from its seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        signals, labels = validate_data(self, X, y)
        rng = check_random_state(self.random_state)
        self.classes_ = np.unique(labels)
        members = [np.flatnonzero(labels == label) for label in self.classes_]
        rows = np.concatenate([rng.permutation(m)[: self.atoms_per_class] for m in members])
        self.atoms_, self.atom_labels_ = normalize(signals[rows]), labels[rows]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        signals = normalize(validate_data(self, X, reset=False))
        codes = sparse_code(signals, self.atoms_, self.kappa)
        residuals = [
            np.linalg.norm(signals - codes[:, own] @ self.atoms_[own], axis=1)
            for own in (self.atom_labels_ == label for label in self.classes_)
        ]
        return self.classes_[np.argmin(residuals, axis=0)]
