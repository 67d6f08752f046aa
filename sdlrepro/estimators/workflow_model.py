"""What the workflow hands over: a cell of a table, ready for new samples."""

from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, is_outlier_detector

from sdlrepro._base.values import Preprocess
from sdlrepro.data.collection import Collection
from sdlrepro.data.names import class_name
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.events import EventFinder
from sdlrepro.estimators.fitted import Classifier
from sdlrepro.estimators.inputs import conformed, is_one_sample
from sdlrepro.estimators.labels import encode_known_labels
from sdlrepro.estimators.scanning import scan, with_labels, with_numbers
from sdlrepro.estimators.verdicts import NoveltyJudge, Verdicts
from sdlrepro.learning.voting import Ballot, elect, in_order_of, single_vote

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Wrapper(NoveltyJudge, BaseEstimator):
    """The estimators of one cell, with the schema of their data.

    X is what `ShiftInvariantClassifier` takes, in the unit of the source. `keys` override the
    source's, such as `time` or `missing`.
    """

    estimators_: list[Any]
    schema_: Schema
    preprocess: Preprocess = None  # what the workflow did for an estimator that does not do it

    @property
    def input_shape_(self) -> tuple[int, ...]:
        return self.schema_.input_shape

    @property
    def n_features_in_(self) -> int:
        return self.schema_.n_features

    @property
    def usual_length_(self) -> int:
        return getattr(self.estimators_[0], "usual_length_", self.schema_.shape[0])

    @property
    def has_novelty_(self) -> bool:
        return getattr(self.estimators_[0], "has_novelty_", False)

    def verdicts(self, X: Any, **keys: Any) -> Verdicts:
        """As the shift-invariant model's. The novelty of any other is NaN."""
        return self._verdicts(conformed(X, self.schema_, keys))

    def fit(self, X: ArrayLike, y: ArrayLike) -> NoReturn:
        """scikit-learn's tools want this method. To do nothing would make cross-validation leak."""
        raise TypeError("A model from the workflow is trained once, and cannot be fitted again.")

    def evidence(self, X: Any, label: object = None, **keys: Any) -> np.ndarray:
        """That of the shift-invariant model, if the model is one."""
        if is_one_sample(X, self.schema_):
            return self.evidence([X], label, **keys)[0]
        return self._explainer.evidence(self._given(X, keys), self._number(label))

    def explain(self, x: ArrayLike, label: object = None, **keys: Any) -> "pd.DataFrame":
        """That of the shift-invariant model, if the model is one."""
        given = self._given([x], keys)
        sample = given if isinstance(given, Collection) else given[0]
        return self._explainer.explain(sample, self._number(label))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.schema_.kind == "series"
        return tags

    @property
    def _explainer(self) -> Any:
        if not hasattr(self.estimators_[0], "evidence"):
            raise TypeError("Only a shift-invariant model can show its evidence.")
        return self.estimators_[0]

    def _number(self, label: object) -> object:
        """What the estimators call a label."""
        return label

    def _scan(
        self, recording: Any, step: int, window: int | None, keys: dict, is_for_events: bool = False
    ) -> "pd.DataFrame":
        """Flat rows count as series."""
        own = schema = self.schema_
        if not own.kind:
            schema = replace(own, kind="series", shape=(*own.shape, 1), centres=(), spreads=())
        window = self.usual_length_ if window is None else window

        def verdicts_of(windows: Collection) -> Verdicts:
            if not own.kind:
                windows = replace(windows, samples=windows.as_rows(schema.shape), kind=None)
            return self._verdicts(windows)

        n_outputs = len(own.classes) or 2
        return scan(recording, step, window, schema, keys, verdicts_of, n_outputs, is_for_events)

    def _verdicts(self, samples: Collection) -> Verdicts:
        return self.estimators_[0].verdicts(self._for_voters(self.schema_.standardised(samples)))

    def _given(self, X: Any, keys: dict[str, Any]) -> Collection | np.ndarray:
        return self._for_voters(self.schema_.standardised(conformed(X, self.schema_, keys)))

    def _for_voters(self, samples: Collection) -> Collection | np.ndarray:
        own = getattr(self.estimators_[0], "schema_", None)
        if own and not self.preprocess and own.shape[1:] == self.schema_.shape[1:]:
            return samples
        rows = samples.as_rows(self.schema_.shape)
        return preprocess(rows, self.preprocess, np.float64) if self.preprocess else rows


class WorkflowModel(EventFinder, Classifier, Wrapper):
    """Classifiers that vote. Their classes are numbers, which index the user's `classes_`."""

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.schema_.classes)

    def predict(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        if self.has_novelty_:
            return self.classes_[self.verdicts(X, **keys).warned().argmax(axis=1)]
        return self.classes_[self._decide(conformed(X, self.schema_, keys))[0]]

    def predict_proba(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """The voters' mean probabilities (n_samples, n_classes). The winner gets the largest."""
        return self._decide(conformed(X, self.schema_, keys))[1]

    def scan(
        self, recording: ArrayLike, step: int, window: int | None = None, **keys: Any
    ) -> "pd.DataFrame":
        """`ShiftInvariantClassifier.scan`, for any model of series or of flat rows."""
        return with_labels(self._scan(recording, step, window, keys), self, class_name)

    def _verdicts(self, samples: Collection) -> Verdicts:
        if not self.has_novelty_:
            return Verdicts.of_outputs(self._decide(samples)[1])
        given = self._for_voters(self.schema_.standardised(samples))
        outputs, novelty, is_far = zip(*(x.verdicts(given) for x in self.estimators_), strict=True)
        _, probabilities = vote([(single_vote(own), own) for own in outputs])
        return Verdicts(probabilities, np.mean(novelty, axis=0), np.mean(is_far, axis=0) > 0.5)

    def _number(self, label: object) -> int | None:
        if label is None:
            return None
        return encode_known_labels(np.array([label], dtype=object), self.classes_, "label")[0]

    def _decide(self, samples: Collection) -> tuple[np.ndarray, np.ndarray]:
        """The vote on conformed samples. Voters that depend on the scale get no other."""
        schema, voter = self.schema_, self.estimators_[0]
        normalises = (self.preprocess or getattr(voter, "preprocess", None)) and not schema.centres
        if not (normalises or hasattr(voter, "schema_")):
            schema.check_scales(samples)
        return vote(self._voices(schema.standardised(samples)))

    def _voices(self, samples: Collection) -> list[tuple[Ballot, np.ndarray]]:
        """Each voter's ballot and probabilities, for standardised samples."""
        given = self._for_voters(samples)
        return [voice(estimator, given) for estimator in self.estimators_]


class WorkflowRegressor(RegressorMixin, Wrapper):
    """A `ShiftInvariantRegressor` of one target. Its methods mean the same."""

    @property
    def target_names_(self) -> np.ndarray:
        return self.estimators_[0].target_names_

    def predict(self, X: Any, **keys: Any) -> np.ndarray:
        return self.estimators_[0].predict(self._given(X, keys))

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9, **keys: Any) -> np.ndarray:
        return self.estimators_[0].predict_interval(self._given(X, keys), coverage)

    def margin(self, coverage: float = 0.9, gap_errors: ArrayLike = 0) -> np.ndarray:
        return self.estimators_[0].margin(coverage, gap_errors)

    def scan(
        self, recording: ArrayLike, step: int, window: int | None = None, **keys: Any
    ) -> "pd.DataFrame":
        return with_numbers(self._scan(recording, step, window, keys), self)


def wrapped(estimators: list[Any], schema: Schema, how: Preprocess = None) -> Any:
    """A detector needs no wrapper: it has no labels, so it takes the source's schema itself."""
    if is_outlier_detector(estimators[0]):
        if how:
            raise ValueError("A NoveltyDetector takes its samples as they are: `preprocess: null`.")
        detector = copy(estimators[0])
        detector.schema_ = replace(schema, classes=[], shape=detector.schema_.shape)
        return detector
    kind = WorkflowModel if schema.classes else WorkflowRegressor
    return kind(estimators, schema, how)


def voice(estimator: Any, X: Any) -> tuple[Ballot, np.ndarray]:
    """Its ballot and its probabilities. An estimator that is one classifier casts one vote."""
    if hasattr(estimator, "_voice"):
        return estimator._voice(X)
    return single_vote(probabilities := estimator.predict_proba(X)), probabilities


def vote(voices: list[tuple[Ballot, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The winning class (n_samples,), and probabilities (n_samples, n_classes) that agree."""
    ballots, probabilities = zip(*voices, strict=True)
    winners, mean = elect(ballots), np.mean(probabilities, axis=0)
    return winners, in_order_of(mean + 2 * (winners[:, None] == np.arange(mean.shape[1])), mean)
