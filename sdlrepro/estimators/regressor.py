"""`ShiftInvariantRegressor`: the shift-invariant model with numbers as its targets."""

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from sdlrepro._base.masks import refuse_masked
from sdlrepro.data.collection import Collection
from sdlrepro.estimators.patch_features import as_inputs, shape_of
from sdlrepro.estimators.predictor import PatchPredictor
from sdlrepro.estimators.scanning import with_numbers
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.estimators.verdicts import Verdicts
from sdlrepro.pooled import regression
from sdlrepro.pooled.gaps import GapTrial

if TYPE_CHECKING:
    import pandas as pd

MAX_TARGETS = 100


@dataclass(eq=False, repr=False)
class ShiftInvariantRegressor(RegressorMixin, PatchPredictor):
    """Dictionaries of patches that predict one or several numbers, with intervals.

    It takes the same X as `ShiftInvariantClassifier`. Its arguments, and its attributes that say
    nothing of classes, mean the same, but the atoms are supervised only if you ask. Beside the
    heads on the pooled codes it has linear ones, which suit spectra and extrapolate. The
    targets' units and offsets do not matter. docs/numbers.md shows it at work.

    Attributes
    ----------
    target_names_ : (n_targets,)
        The columns of y if it was a DataFrame, or else "value", or "value_0", "value_1" and so on.
    atom_importances_ : list of arrays
        For each size, (n_targets, k): what each atom adds to a target in the usual sample of those
        where that target is above its mean.

    Examples
    --------
    >>> import numpy as np
    >>> from sdlrepro import ShiftInvariantRegressor
    >>> pitch, phase = np.random.default_rng(0).uniform([0.2, 0], [0.6, 7], (80, 2)).T
    >>> X = np.sin(pitch[:, None] * np.arange(100) + phase[:, None])
    >>> model = ShiftInvariantRegressor(random_state=0).fit(X[:60], pitch[:60])
    >>> model.score(X[60:], pitch[60:]) > 0.99
    True
    >>> model.predict_interval(X[60:], coverage=0.9).shape
    (20, 2)
    """

    _MAY_BE_NAN = ("gap_samples",)
    _errors: regression.Errors = field(init=False)
    _gap_trial: GapTrial = field(init=False)
    _is_flat: bool = field(init=False)  # whether y was (n,)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from samples X and targets y, (n_samples,) or (n_samples, n_targets).

        A sample of weight zero is left out. Validation never parts the samples of one of the
        `groups` (n_samples,), nor copies. A fit that fails or is interrupted changes nothing.
        """
        with self._fitting() as draft:
            given = draft._samples(X, draft._targets(y), sample_weight, groups)
            trainer, samples, groups = draft._set_out(*given)
            trained, draft._errors = regression.train(trainer, samples, groups)
            draft._keep(trained)
            order = np.random.default_rng(trainer.seed).permutation(len(samples.X))
            draft._gap_trial = GapTrial.of(samples.X, order, draft.lengths_vary_)
        return self

    def predict(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """(n_samples,), or (n_samples, n_targets) if y had that form. It warns of far samples."""
        return self._predicted(self.verdicts(X, **keys).warned())[0]

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9, **keys: Any) -> np.ndarray:
        """`predict` ± `margin`: (n_samples, 2), or (n_samples, n_targets, 2)."""
        self.margin(coverage)  # a bad one is refused before any work
        values, gap_errors = self._predicted(self.verdicts(X, **keys).warned())
        return values[..., None] + np.multiply.outer(self.margin(coverage, gap_errors), [-1, 1])

    def margin(self, coverage: float = 0.9, gap_errors: ArrayLike = 0) -> np.ndarray:
        """The error that this share of new samples stay within: a number, or (n_targets,).

        It comes from held-out errors. So it holds for samples like those in training, and with
        `groups` for those of a new group. n samples or groups support at most n/(n + 1).
        The `gap_errors` that `scan` gives widen it.
        """
        check_is_fitted(self)
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage must lie between 0 and 1, not {coverage!r}.")
        margins = self._errors.margin(coverage)
        widening = np.multiply(self._gap_trial.quantile(coverage), gap_errors)
        return np.hypot(margins[0] if self._is_flat else margins, widening)

    def evidence(self, X: Any, target: int | str | None = None, **keys: Any) -> np.ndarray:
        """What each place adds to a target: (n_samples, length) or (n_samples, height, width).

        `target` is a name or a number, and None the first. One sample alone gets one map.
        """
        return self._evidence(X, self._contrast(target), keys)

    def explain(self, x: ArrayLike, target: int | str | None = None, **keys: Any) -> "pd.DataFrame":
        """The 20 matches in one sample that move its prediction most, up or down.

        The columns are those of `ShiftInvariantClassifier.explain`, with `contribution` in the
        target's unit. A row whose `atom` is −1 is a stretch of values that count by themselves.
        """
        return self._explain(x, self._contrast(target), keys, either_way=True)

    def scan(
        self, recording: ArrayLike, step: int, window: int | None = None, **keys: Any
    ) -> "pd.DataFrame":
        """Predict for a window at every `step` of one long series, which may be a memory map.

        Each row has `start`, `stop`, a column for each of `target_names_`, one for the standard
        error that gaps add to each, and `novelty`. Without a `window`, they are as long as the
        training series, or as their median.
        """
        return with_numbers(self._scan(recording, step, window, keys), self)

    def _verdicts(self, samples: Collection) -> Verdicts:
        verdicts, inputs = super()._verdicts(samples), as_inputs(samples)
        own = self._gap_trial.corrected(inputs, verdicts.outputs, self._scores, self.lengths_vary_)
        return verdicts._replace(outputs=own)

    def _predicted(self, outputs: np.ndarray) -> np.ndarray:
        """The values and their gap errors, each in the form of y."""
        return outputs.T if self._is_flat else np.array(np.hsplit(outputs, 2))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @property
    def _contrasts(self) -> np.ndarray:
        return np.eye(len(self.target_names_))

    def _contrast(self, target: object) -> np.ndarray:
        check_is_fitted(self)
        names = self.target_names_.tolist()
        number = names.index(target) if target in names else 0 if target is None else target
        if not (isinstance(number, int | np.integer) and 0 <= number < len(names)):
            raise ValueError(f"target must be one of {names} or its number, not {target!r}.")
        if str(target) in names and names[number] != str(target):
            raise ValueError(
                f"target {target} is the number of {names[number]!r}, but also the name of "
                "another. Give a name as text."
            )
        return self._contrasts[number]

    def _targets(self, y: Any) -> np.ndarray:
        """(n_samples, n_targets), checked."""
        if y is None:
            raise ValueError("The regressor requires y to be passed, but the target y is None.")
        refuse_masked(y=y)
        values = check_array(y, dtype=float, ensure_2d=False, ensure_all_finite=False)
        self._is_flat, values = values.ndim == 1, values.reshape(len(values), -1)
        for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
            raise ValueError(f"y[{row}] holds NaN or infinity. Leave that sample out.")
        if (n_targets := values.shape[1]) > MAX_TARGETS:
            raise ValueError(f"y has {n_targets:,} targets; the limit is {MAX_TARGETS:,}.")
        names = ["value"] if self._is_flat else [f"value_{n}" for n in range(n_targets)]
        self.target_names_ = np.array(list(map(str, getattr(y, "columns", names))))
        return values

    def _arrays(self) -> Arrays:
        errors = {"error_sizes": self._errors.sizes, "error_coverages": self._errors.coverages}
        gaps = {f"gap_{name}": array for name, array in self._gap_trial._asdict().items()}
        return super()._arrays() | errors | gaps | {"is_flat": np.array(self._is_flat)}

    def _restore(self, stored: Stored) -> None:
        self._is_flat = bool(stored.shaped("is_flat"))
        self.target_names_ = stored.shaped("target_names_", 1 if self._is_flat else None)
        sizes = stored.numbers("error_sizes", None, len(self.target_names_))
        self._errors = regression.Errors(sizes, stored.numbers("error_coverages", *sizes.shape))
        super()._restore(stored)
        samples = stored.numbers("gap_samples", None, *shape_of(self.schema_), may_be_nan=True)
        if not len(samples):
            raise ValueError("gap_samples is empty.")
        often = stored.shaped("gap_often_missing", *samples.shape[1:]).astype(bool)
        self._gap_trial = GapTrial(samples, often, stored.numbers("gap_usual", 3))
