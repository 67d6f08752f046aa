"""What the three rivals share: unit signals, atoms that belong to classes, and class scores."""

from collections.abc import Callable
from copy import copy
from itertools import product
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import StrictBool
from pydantic.dataclasses import dataclass
from scipy.special import softmax
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro._base.values import MAX_ATOMS
from sdlrepro.data.groups import join_groups, number_groups
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.scale import refuse_missing
from sdlrepro.data.splits import group_copies
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.fitted import Classifier, Estimator
from sdlrepro.estimators.labels import encode_labels
from sdlrepro.estimators.stored import Stored
from sdlrepro.learning.defaults import measure_spread
from sdlrepro.learning.task import Samples
from sdlrepro.learning.voting import Ballot, single_vote
from sdlrepro.rivals.validation import best_choice, few_folds, inverse_temperature

Scorer = Callable[[np.ndarray], np.ndarray]  # unit signals -> (n_samples, n_classes); largest wins

BLOCK_ROWS = 256
_LEAST_SPREAD = 1e-5  # the coders work with products, in which it is squared
_NO_SPREAD = 1e-15  # the signals are equal but for rounding
_LEAST_COST = 1e-14  # of a unit signal; what is below it is rounding


@dataclass(frozen=True)
class Arguments(Running):
    preprocess: Literal["normalize", "center-normalize"] = "normalize"
    validate: StrictBool = True


class Rival(Classifier, Estimator):
    """A subclass gives `_learn`, `_choices` and `_scorer`, and restores its own attributes."""

    _ARGUMENTS: ClassVar[type[Arguments]]
    _USUAL_INVERSE_TEMPERATURE: ClassVar[float]  # where no sample was held out

    components_: np.ndarray  # (k, n_features)
    atom_classes_: np.ndarray  # (k,) sorted indices into `classes_`
    n_jobs: int | None

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Learn from X (n_samples, n_features) and labels y (n_samples,).

        Validation never parts the samples of one of the `groups` (n_samples,), nor copies. A fit
        that fails or is interrupted changes nothing.
        """
        arguments = checked(self._ARGUMENTS, self)
        refuse_masked(X=X, y=y)
        with self._fitting() as draft, one_blas_thread():
            samples, labels = validate_data(draft, X, y)
            refuse_missing(samples)
            draft.classes_, numbers = encode_labels(labels, semi_supervised=False)
            draft._remember_input(X, samples)
            order = np.argsort(numbers, kind="stable")
            signals = preprocess(samples[order], arguments.preprocess, np.float64)
            _refuse_lost_on_offset(signals)
            draft._learn(signals, numbers[order], arguments)
            named = None if groups is None else number_groups(groups, len(order))[order]
            groups = join_groups(group_copies(signals), named)
            draft._validate(signals, numbers[order], groups, arguments)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Scores (n_samples, n_classes); for two classes, the second's lead (n_samples,)."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities (n_samples, n_classes), calibrated on held-out training samples."""
        return self._voice(X)[1]

    def _learn(self, X: np.ndarray, y: np.ndarray, arguments: Any, rough: bool = False) -> None:
        """Set the fitted attributes, from unit signals that are sorted by their class numbers.

        A `rough` model is only for validation, and gets one round of each stage.
        """
        raise NotImplementedError

    def _choices(self, arguments: Any) -> dict[str, list[Any]]:
        """The values to try for the attributes that only `_scorer` reads, the usual ones first."""
        raise NotImplementedError

    def _scorer(self) -> Scorer:
        raise NotImplementedError

    def _validate(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, arguments: Any) -> None:
        """Settle the choices and the temperature, on samples that rough models have not seen."""
        values = self._choices(arguments)
        choices = [dict(zip(values, one, strict=True)) for one in product(*values.values())]
        trial, scores, truth = copy(self), [], []
        for train, held in few_folds(y, groups) if arguments.validate else ():
            trial._learn(X[train], y[train], arguments, rough=True)
            scores.append([trial._with(choice)._scorer()(X[held]) for choice in choices])
            truth.append(y[held])
        best, self.inverse_temperature_ = 0, self._USUAL_INVERSE_TEMPERATURE
        if scores:
            by_choice, labels = np.hstack(scores), np.concatenate(truth)
            best = best_choice(by_choice, labels)
            self.inverse_temperature_ = inverse_temperature(by_choice[best], labels)
        self._with(choices[best])

    def _with(self, attributes: dict[str, Any]) -> Self:
        self.__dict__.update(attributes)
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "components_")
        X, how = self._new_rows(X), self._fitted_with["preprocess"]

        def of_block(rows: slice) -> np.ndarray:
            return scorer(preprocess(X[rows], how, np.float64))

        with one_blas_thread():
            scorer, blocks = self._scorer(), gen_batches(len(X), BLOCK_ROWS)
            return np.concatenate(list(in_threads(of_block, blocks, self.n_jobs)))

    def _voice(self, X: ArrayLike) -> tuple[Ballot, np.ndarray]:
        """This model's part in a vote, and its probabilities."""
        scores = self._scores(X)
        return single_vote(scores), softmax(self.inverse_temperature_ * scores, axis=1)

    def _restore(self, stored: Stored) -> None:
        checked(self._ARGUMENTS, self)
        super()._restore(stored)
        self._restore_input(stored, self.n_features_in_)
        self.inverse_temperature_ = stored.numbers("inverse_temperature_", positive=True).item()
        self.classes_ = stored.classes()
        self.components_ = stored.atoms("components_", None, self.n_features_in_)
        self.atom_classes_ = owners = stored.shaped("atom_classes_", len(self.components_))
        if owners.dtype.kind != "i" or not np.array_equal(
            owners[np.r_[True, np.diff(owners) != 0]], np.arange(len(self.classes_))
        ):
            raise ValueError("atom_classes_ must number every class, in order.")


def _refuse_lost_on_offset(X: np.ndarray) -> None:
    if _NO_SPREAD < (spread := np.sqrt((X - X[0]).var(axis=0).sum())) < _LEAST_SPREAD:
        raise ValueError(
            f"At unit norm, the samples differ by only {spread:.1g}, which the coder cannot "
            "resolve. If they lie on a large offset, subtract it."
        )


def by_class(numbers: np.ndarray) -> list[slice]:
    """Where each class lies among sorted class numbers."""
    stops = np.cumsum(np.bincount(numbers)).tolist()
    return list(map(slice, [0, *stops], stops))


def share_out_atoms(y: np.ndarray, atoms_per_class: int) -> np.ndarray:
    """The class (k,) of each atom. A class gets no more atoms than it has samples."""
    counts = np.minimum(np.bincount(y), atoms_per_class)
    if counts.sum() > MAX_ATOMS:
        raise ValueError(
            f"{len(counts)} classes would have {counts.sum()} atoms; the limit is {MAX_ATOMS}. "
            "Lower atoms_per_class."
        )
    return np.repeat(np.arange(len(counts)), counts)


def usual_weight(X: np.ndarray) -> float:
    """What a default weight is multiplied by: 1 for signals as varied as digits, or less.

    Signals that lie closer together have smaller squared errors, which the usual penalties drown.
    """
    return measure_spread(Samples(X, np.zeros(len(X), int), np.ones(len(X)))).closeness ** 2


def given_or(value: float | None, default: float) -> float:
    return default if value is None else value


def given_else(value: Any, candidates: list[Any]) -> list[Any]:
    return candidates if value is None else [value]


def class_residuals(X: np.ndarray, codes: Any, atoms: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """‖x − D_c α_c‖² (n_samples, n_classes): what each class's part of a code leaves over."""
    left = (X - codes[:, own] @ atoms[own] for own in by_class(owners))
    return np.stack([np.vecdot(residuals, residuals) for residuals in left], axis=1)


def scores_of(costs: np.ndarray) -> np.ndarray:
    """Minus their logarithms, so that a lead means the same for costs of any size."""
    return -np.log(np.maximum(costs, _LEAST_COST))
