"""What the workflow hands over: a cell of a table, ready for new samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from sdlrepro._base.values import Preprocess
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.reading import Reading
from sdlrepro.estimators.labels import encode_known_labels
from sdlrepro.estimators.rows import check_sides, flattened
from sdlrepro.learning.voting import Ballot, elect, in_order_of


@dataclass(frozen=True, eq=False)
class WorkflowModel:
    """The classifiers that vote in one cell, with the user's labels and the form of their data.

    X is (n, *input_shape_) or flat rows, in the unit of the source. For a source that was a table
    it may be a DataFrame, whose columns are then found by name.
    """

    estimators_: list[Any]  # their classes are numbers, which index `classes_`
    reading: Reading
    preprocess: Preprocess = None  # what the workflow did for an estimator that does not do it

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.reading.classes)

    @property
    def input_shape_(self) -> tuple[int, ...]:
        return self.reading.shape

    @property
    def n_features_in_(self) -> int:
        return self.reading.n_features

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        return self.classes_[self._decide(X)[0]]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The voters' mean probabilities (n_samples, n_classes). The winner gets the largest."""
        return self._decide(X)[1]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The accuracy."""
        from sklearn.metrics import accuracy_score  # slow to import

        return float(accuracy_score(y, self.predict(X)))

    def evidence(self, X: ArrayLike, label: object = None) -> np.ndarray:
        """`ShiftInvariantClassifier.evidence`, if the model is one."""
        if label is not None:
            [label] = encode_known_labels(np.array([label], dtype=object), self.classes_, "label")
        return self.estimators_[0].evidence(self._preprocessed(self._rows(X)), label)

    def _decide(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        return vote(self._voices(self._rows(X)))

    def _rows(self, X: Any) -> np.ndarray:
        """The samples as a prepared data set holds them."""
        columns = list(self.reading.columns)
        if columns and hasattr(X, "columns"):
            if missing := [name for name in columns if name not in X.columns]:
                raise ValueError(f"X has no column named {missing[0]!r}.")
            X = X[columns]
        rows, sides = flattened(X)
        rows = check_array(rows, dtype=np.float32)
        flat = len(self.input_shape_) == 1
        found = sides if sides and not flat else rows.shape[1:]
        check_sides(found, self.input_shape_, "the model was trained on")
        return self.reading.standardised(rows)

    def _voices(self, rows: np.ndarray) -> list[tuple[Ballot, np.ndarray]]:
        """Each voter's ballot and probabilities."""
        signals = self._preprocessed(rows)
        return [estimator._voice(signals) for estimator in self.estimators_]

    def _preprocessed(self, rows: np.ndarray) -> np.ndarray:
        return preprocess(rows, self.preprocess, np.float64) if self.preprocess else rows


def vote(voices: list[tuple[Ballot, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The winning class (n_samples,), and probabilities (n_samples, n_classes) that agree."""
    ballots, probabilities = zip(*voices, strict=True)
    winners, mean = elect(ballots), np.mean(probabilities, axis=0)
    return winners, in_order_of(mean + 2 * (winners[:, None] == np.arange(mean.shape[1])), mean)
