"""What our estimators share: a fit is finite or nothing, and `set_params` does not alter it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import validate_data

from sdlrepro._base.masks import refuse_masked
from sdlrepro._base.values import precision_name
from sdlrepro.data.scale import Scale, refuse_missing
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.stored import Arrays, Stored

_FREE = frozenset({"n_jobs", "verbose", "sparse_output"})  # they cannot change a model


class Estimator(BaseEstimator):
    _fitted_with: dict[str, Any]
    _MAY_BE_NAN: ClassVar[tuple[str, ...]] = ()  # arrays in which NaN means "does not apply"
    _ITERATES: ClassVar[bool] = True  # whether it has `n_iter_`

    @contextmanager
    def _fitting(self) -> Iterator[Self]:
        """Yield an unfitted twin. If the block ends well, its state replaces ours in one step."""
        draft: Any = object.__new__(type(self))
        vars(draft).update({k: v for k, v in vars(self).items() if not k.endswith("_")})
        draft._remember_arguments()
        yield draft
        draft._check_finite("Training gave a model that is not finite, so it was discarded")
        self.__dict__ = vars(draft)

    def _check_finite(self, complaint: str) -> None:
        for name, array in self._arrays().items():
            is_wrong = np.isinf if name in self._MAY_BE_NAN else lambda x: ~np.isfinite(x)
            if array.dtype.kind == "f" and is_wrong(array).any():
                raise ValueError(
                    f"{complaint}: {name} holds NaN or infinity. Look for extreme values in the "
                    "samples, their weights and the arguments."
                )

    def _remember_arguments(self) -> None:
        self._fitted_with = {k: v for k, v in self._plain_arguments().items() if k not in _FREE}

    def _arguments(self) -> dict[str, Any]:
        """Those of the last fit, as a model file holds them."""
        return self._plain_arguments() | getattr(self, "_fitted_with", {})

    def _plain_arguments(self) -> dict[str, Any]:
        return {name: _plain(name, value) for name, value in self.get_params().items()}

    def _arrays(self) -> Arrays:
        """What a model file holds, beside the arguments."""
        return {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def _restore(self, stored: Stored) -> None:
        """The way back from `_arrays`. Each estimator adds its own attributes."""
        checked(Running, self)
        self.n_features_in_ = stored.counts("n_features_in_").item()
        if self._ITERATES:
            self.n_iter_ = stored.counts("n_iter_").item()
        if "feature_names_in_" in stored.arrays:
            self.feature_names_in_ = stored.shaped("feature_names_in_", self.n_features_in_)


class Classifier(ClassifierMixin):
    """It remembers what its input was like, so that `sdlrepro predict` can check files."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        refuse_masked(y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def _new_rows(self, X: Any) -> np.ndarray:
        """For a classifier of flat rows, which can do nothing with a missing value."""
        refuse_masked(X=X)
        refuse_missing(X := validate_data(self, X, reset=False))
        return X

    def _remember_input(self, given: Any, X: np.ndarray) -> None:
        """From the samples as they were given, and as an array."""
        self.input_scale_ = np.array(Scale.of(X))
        # scikit-learn keeps only headers that are text. Wavelengths are not.
        if hasattr(given, "columns") and not hasattr(self, "feature_names_in_"):
            self.input_columns_ = np.array(list(map(str, given.columns)))

    def _restore_input(self, stored: Stored, n_features: int) -> None:
        if "input_scale_" in stored.arrays:
            self.input_scale_ = stored.numbers("input_scale_", len(Scale._fields))
        if "input_columns_" in stored.arrays:
            self.input_columns_ = stored.shaped("input_columns_", n_features)


def _plain(name: str, value: Any) -> Any:
    if name == "dtype":
        return precision_name(value)
    if isinstance(value, np.random.RandomState):
        return None  # its state moves on, and would not repeat the fit
    if isinstance(value, Mapping):
        return {_plain("", key): _plain("", item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    is_sequence = isinstance(value, list | tuple | range)
    return tuple(_plain("", item) for item in value) if is_sequence else value
