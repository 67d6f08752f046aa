"""What the workflow hands over: a cell of a table, ready for new samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, gen_batches, get_tags

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.values import Preprocess
from sdlrepro.data.dataset import class_name
from sdlrepro.data.names import places_of
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.reading import Reading
from sdlrepro.data.scale import extremes
from sdlrepro.data.series import as_series, equalised
from sdlrepro.estimators.fitted import Classifier
from sdlrepro.estimators.labels import encode_known_labels
from sdlrepro.estimators.rows import check_sides, flattened
from sdlrepro.learning.voting import Ballot, elect, in_order_of

if TYPE_CHECKING:
    import pandas as pd

_BATCH_VALUES = 2**20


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

    def scan(self, recording: ArrayLike, step: int) -> "pd.DataFrame":
        """Classify a window of the training length at every `step` of a long recording.

        It is (length,), or has its channels on either axis. The columns are `start`, `stop`,
        `label`, and `p_<class>` for each class.
        """
        reading = self.reading.for_recordings()
        batch = self._as_batch(recording)
        return self._scan(self._on_scale(reading.in_unit(as_series(batch, reading)))[0], step)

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
        return self._on_scale(self.reading.in_unit(rows))

    def _on_scale(self, X: np.ndarray) -> np.ndarray:
        ends, names = extremes(X), [f"X[{row}]" for row in range(len(X))]
        if (is_empty := np.isnan(ends[:, 0])).any():
            raise ValueError(f"{names[is_empty.argmax()]} has no values.")
        if self.reading.scale:
            self.reading.scale.check("X", ends, names, X.size)
        return X

    def _decide(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vote on rows in the unit of the source."""
        return vote(self._voices(self.reading.standardised(rows)))

    def _scan(self, series: np.ndarray, step: int) -> "pd.DataFrame":
        """`series` is (length, channels), in the unit of the source."""
        import pandas as pd  # slow to import

        reading = self.reading
        length = reading.n_features // reading.n_channels
        if not isinstance(step, int | np.integer) or step < 1:
            raise ValueError(f"step must be a whole number of at least 1, not {step!r}.")
        if len(series) < length:
            raise ValueError(f"the recording has {len(series):,} steps, and a window {length:,}.")
        windows = sliding_window_view(series, length, axis=0)[::step].swapaxes(1, 2)
        winners = np.full(len(windows), -1)
        probabilities = np.full((len(windows), len(self.classes_)), np.nan)
        for batch in gen_batches(len(windows), max(_BATCH_VALUES // self.n_features_in_, 1)):
            rows = windows[batch].reshape(-1, self.n_features_in_)
            if (known := ~np.isnan(rows).all(axis=1)).any():
                rows = rows[known] if reading.is_series else equalised(rows[known], reading.shape)
                winners[batch][known], probabilities[batch][known] = self._decide(rows)
        starts = step * np.arange(len(windows))
        labels = pd.Series(self.classes_[winners])
        labels = labels.astype(object).mask(winners < 0) if winners.min() < 0 else labels
        table = {"start": starts, "stop": starts + length, "label": labels}
        return pd.DataFrame(
            table | dict(zip(self._probability_names, probabilities.T, strict=True))
        )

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
        if reading.is_series and takes_gaps and reading.n_channels > 1:
            return rows.reshape(len(rows), 1, -1, reading.n_channels)
        return rows


def vote(voices: list[tuple[Ballot, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The winning class (n_samples,), and probabilities (n_samples, n_classes) that agree."""
    ballots, probabilities = zip(*voices, strict=True)
    winners, mean = elect(ballots), np.mean(probabilities, axis=0)
    return winners, in_order_of(mean + 2 * (winners[:, None] == np.arange(mean.shape[1])), mean)
