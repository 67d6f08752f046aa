"""What the workflow hands over: a cell of a table, ready for new samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, get_tags

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.values import Preprocess
from sdlrepro.data.dataset import class_name
from sdlrepro.data.layout import Layout
from sdlrepro.data.names import places_of
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.reading import Reading
from sdlrepro.data.series import as_series, equalised
from sdlrepro.estimators.fitted import Classifier
from sdlrepro.estimators.labels import encode_known_labels
from sdlrepro.estimators.rows import check_sides, flattened
from sdlrepro.estimators.scanning import scan
from sdlrepro.learning.voting import Ballot, elect, in_order_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class WorkflowModel(Classifier, BaseEstimator):
    """The classifiers that vote in one cell, with the user's labels and the form of their data.

    X is (n, *input_shape_) or flat rows, in the unit of the source. For a source that was a table
    it may be a DataFrame, whose columns are then found by name. Series may have any length.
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

    def fit(self, X: ArrayLike, y: ArrayLike) -> NoReturn:
        """scikit-learn's tools want this method. To do nothing would make cross-validation leak."""
        raise TypeError("A model from the workflow is trained once, and cannot be fitted again.")

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        return self.classes_[self._decide(self._rows(X))[0]]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The voters' mean probabilities (n_samples, n_classes). The winner gets the largest."""
        return self._decide(self._rows(X))[1]

    def evidence(self, X: ArrayLike, label: object = None) -> np.ndarray:
        """`ShiftInvariantClassifier.evidence`, if the model is one."""
        return self._explainer.evidence(self._given(self._rows(X)), self._number(label))

    def explain(self, x: ArrayLike, label: object = None) -> "pd.DataFrame":
        """`ShiftInvariantClassifier.explain`, if the model is one."""
        [sample] = self._given(self._rows(self._as_batch(x)))
        return self._explainer.explain(sample, self._number(label))

    def scan(self, recording: ArrayLike, step: int, window: int | None = None) -> "pd.DataFrame":
        """`ShiftInvariantClassifier.scan`, for any model of series."""
        reading = self.reading.for_recordings()
        [series] = reading.in_unit(as_series(self._as_batch(recording), reading))
        return self._scan(series, step, window)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.reading.is_series
        return tags

    @property
    def _explainer(self) -> Any:
        if not hasattr(self.estimators_[0], "evidence"):
            raise TypeError("Only a shift-invariant model can show its evidence.")
        return self.estimators_[0]

    @property
    def _probability_names(self) -> list[str]:
        return [f"p_{class_name(label)}" for label in self.reading.classes]

    def _number(self, label: object) -> int | None:
        if label is None:
            return None
        return encode_known_labels(np.array([label], dtype=object), self.classes_, "label")[0]

    def _as_batch(self, x: Any) -> Any:
        if hasattr(x, "columns") and self.reading.channels:
            x = x.iloc[:, places_of(self.reading.channels, x.columns)]
        return np.asanyarray(x)[None]

    def _rows(self, X: Any) -> np.ndarray:
        """A user's samples as checked rows, in the unit of the source."""
        if self.reading.columns and hasattr(X, "columns"):
            X = X.iloc[:, places_of(self.reading.columns, X.columns)]
        if self.reading.is_series:
            if self.reading.channels and isinstance(X, list | tuple):
                X = [self._as_batch(x)[0] for x in X]
            series = as_series(X, self.reading)
            rows = check_array(series.reshape(len(series), -1), ensure_all_finite="allow-nan")
        else:
            refuse_masked(X=X)
            rows, sides = flattened(X)
            rows = check_array(rows)
            found = sides if sides and self.reading.is_image else rows.shape[1:]
            check_sides(found, self.input_shape_, "the model was trained on")
        rows = self.reading.in_unit(rows)
        ends, names = self.reading.extremes(rows), [f"X[{row}]" for row in range(len(rows))]
        if (is_empty := np.isnan(ends[:, 0, 0])).any():
            raise ValueError(f"{names[is_empty.argmax()]} has no values.")
        self.reading.check_scales("X", ends, names, rows.size)
        return rows

    def _inputs(self, X: Any) -> np.ndarray:
        """The samples (n, height, width, channels) as a shift-invariant voter sees them."""
        return self._explainer._inputs(self._given(self._rows(X)))

    def _decide(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vote on rows in the unit of the source."""
        return vote(self._voices(self.reading.standardised(rows)))

    def _scan(self, series: np.ndarray, step: int, window: int | None = None) -> "pd.DataFrame":
        """`series` is (length, channels), in the unit of the source."""
        reading, voter = self.reading, self.estimators_[0]
        length = reading.n_features // reading.n_channels
        if window is None:
            window = voter._model.extractor.shape.width if hasattr(voter, "scan") else length
        if len(series):  # by stretches, so that one spike does not condemn all
            starts = np.arange(0, len(series), length)
            rows = np.hstack([end.reduceat(series, starts) for end in (np.fmin, np.fmax)])
            names = [f"the steps from {start}" for start in starts.tolist()]
            reading.check_scales("the recording", reading.extremes(rows), names, series.size)

        def probabilities_of(windows: np.ndarray) -> np.ndarray:
            rows = windows.reshape(len(windows), -1)
            return self._decide(rows if reading.is_series else equalised(rows, reading.shape))[1]

        layout = Layout("series", (1, length, reading.n_channels))
        table = scan(series, step, window, layout, probabilities_of, self.classes_)
        return table.set_axis([*table.columns[:3], *self._probability_names], axis=1)

    def _voices(self, rows: np.ndarray) -> list[tuple[Ballot, np.ndarray]]:
        """Each voter's ballot and probabilities, for the rows of a prepared data set."""
        samples = self._for_voters(rows)
        return [estimator._voice(samples) for estimator in self.estimators_]

    def _given(self, rows: np.ndarray) -> np.ndarray:
        return self._for_voters(self.reading.standardised(rows))

    def _for_voters(self, rows: np.ndarray) -> np.ndarray:
        reading, voter = self.reading, self.estimators_[0]
        takes_gaps = get_tags(voter).input_tags.allow_nan
        if reading.is_series and (self.preprocess or not takes_gaps):
            rows = equalised(rows, reading.shape)
        if self.preprocess:
            rows = preprocess(rows, self.preprocess, np.float64)
        if reading.is_series and takes_gaps:
            return rows.reshape(len(rows), 1, -1, reading.n_channels)
        return rows


def vote(voices: list[tuple[Ballot, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The winning class (n_samples,), and probabilities (n_samples, n_classes) that agree."""
    ballots, probabilities = zip(*voices, strict=True)
    winners, mean = elect(ballots), np.mean(probabilities, axis=0)
    return winners, in_order_of(mean + 2 * (winners[:, None] == np.arange(mean.shape[1])), mean)
