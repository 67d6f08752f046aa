"""`ShiftInvariantFeatures`, and all that the shift-invariant estimators share."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sdlrepro._base.threads import in_threads
from sdlrepro.data.collection import Collection, Kind
from sdlrepro.data.schema import Schema
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.inputs import conformed, training_samples
from sdlrepro.estimators.pooled_arrays import extractor_arrays, read_extractor
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.pooled.features import Extractor, blocks_of
from sdlrepro.pooled.geometry import Shape
from sdlrepro.pooled.settings import PooledSettings
from sdlrepro.pooled.spectrograms import Framing
from sdlrepro.pooled.training import Trainer

MAX_CHANNELS = 256
MAX_VALUES = 2**24  # in one sample


@dataclass(eq=False, repr=False)
class PatchEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """It reads the samples, and has dictionaries of patches and their pooled codes."""

    n_components: int | None = None
    _: KW_ONLY
    kind: Kind | None = None
    time: str | bool | None = None
    channels: Sequence[str] | None = None
    rate: float | None = None
    missing: float | Sequence[float] | None = None
    patch_sizes: int | Sequence[int] | None = None
    n_windows: int | None = None
    kappa: float = PooledSettings.kappa
    input_shape: Sequence[int] | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    _extractor: Extractor = field(init=False)
    schema_: Schema = field(init=False)
    input_shape_: tuple[int, ...] = field(init=False)

    def transform(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """Features, float32 (n_samples, n_pooled), ordered by pooling, size, atom and window."""
        inputs = self._inputs(X, keys)
        features = np.empty((len(inputs), self._n_features_out), np.float32)
        return self._fill(features, self._extractor.transform, inputs)

    @property
    def kind_(self) -> Kind | None:
        return self.schema_.kind

    @property
    def lengths_vary_(self) -> bool:
        return self.schema_.lengths_vary

    @property
    def usual_length_(self) -> int:
        check_is_fitted(self)
        return self._extractor.shape.width

    @property
    def channel_names_(self) -> np.ndarray:
        if not self.schema_.channels:
            raise AttributeError("The channels of the training samples had no names.")
        return np.array(self.schema_.channels)

    @property
    def patch_sizes_(self) -> tuple[int, ...]:
        check_is_fitted(self)
        return tuple(sorted(set(self._extractor.sizes)))

    @property
    def atoms_(self) -> list[np.ndarray]:
        check_is_fitted(self)
        n_channels = self.schema_.n_channels
        return self._by_size([each.patterns(n_channels) for each in self._extractor.dictionaries])

    @property
    def components_(self) -> list[np.ndarray]:
        patterns, sides = self.atoms_, list(self.input_shape_)
        if self.kind_ == "image":
            return [atoms.reshape(atoms.shape[: 1 + len(sides)]) for atoms in patterns]
        sides[sides.index(self.schema_.shape[0])] = -1  # an atom's length
        is_turned = self.schema_.channels_first and sides[0] == self.schema_.n_channels
        return [
            x.sum(axis=3) if x.shape[1] > 1 else (x.mT if is_turned else x).reshape(len(x), *sides)
            for x in patterns
        ]

    @property
    def framing_(self) -> Framing | None:
        check_is_fitted(self)
        views = (each.view for each in self._extractor.dictionaries)
        return next((view.framing for view in views if view.is_spectral), None)

    @property
    def n_windows_(self) -> int:
        check_is_fitted(self)
        return max(pool.pooling.n_windows for pool in self._extractor.pools)

    @property
    def _n_features_out(self) -> int:
        return self._extractor.n_features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _by_size(self, by_dictionary: list[np.ndarray]) -> list[np.ndarray]:
        """The atoms of one size are numbered through."""
        pairs = list(zip(self._extractor.sizes, by_dictionary, strict=True))
        return [np.vstack([x for size, x in pairs if size == n]) for n in self.patch_sizes_]

    def _arrays(self) -> Arrays:
        schema = {"schema_": np.array(self.schema_.to_json())}
        return super()._arrays() | extractor_arrays(self._extractor) | schema

    def _restore(self, stored: Stored) -> None:
        checked(PooledSettings, self)
        super()._restore(stored)
        self.input_shape_ = tuple(stored.counts("input_shape_", None).tolist())
        self.schema_ = Schema.from_json(stored.shaped("schema_").item())
        if not np.prod(self.input_shape_) == self.schema_.n_features == self.n_features_in_:
            raise ValueError(f"input_shape_ and schema_ must hold {self.n_features_in_} features.")
        self._extractor = read_extractor(stored, shape_of(self.schema_))

    def _training_inputs(self, X: Any) -> np.ndarray:
        self.schema_, samples, self.input_shape_ = training_samples(X, self)
        if (n_channels := self.schema_.n_channels) > MAX_CHANNELS:
            raise ValueError(
                f"The samples have {n_channels} channels; the limit is {MAX_CHANNELS}. Channels "
                "go on the last axis."
            )
        self.n_features_in_ = n_values = self.schema_.n_features
        if n_values > MAX_VALUES:
            raise ValueError(f"A sample has {n_values:,} values; the limit is {MAX_VALUES:,}.")
        if self.schema_.columns and all(isinstance(x, str) for x in getattr(X, "columns", [0])):
            self.feature_names_in_ = np.array(self.schema_.columns, dtype=object)
        return as_inputs(samples)

    def _trainer(self, inputs: np.ndarray) -> Trainer:
        settings, running = checked(PooledSettings, self), checked(Running, self)
        hertz, seed = self.schema_.hertz, running.draw_seed()
        return Trainer(inputs, hertz, settings, seed, running.n_jobs, running.verbose > 0)

    def _inputs(self, X: Any, keys: dict[str, Any]) -> np.ndarray:
        check_is_fitted(self)
        return as_inputs(conformed(X, self.schema_, keys))

    def _fill(
        self, results: np.ndarray, compute: Callable[[np.ndarray], np.ndarray], inputs: np.ndarray
    ) -> np.ndarray:
        """A block at a time. The results for a short series fill only the start of their rows."""
        blocks = blocks_of(inputs, grain=self._extractor.grain)
        parts = in_threads(lambda block: compute(block.of(inputs)), blocks, self.n_jobs)
        for block, part in zip(blocks, parts, strict=True):
            results[block.rows, ..., : part.shape[-1]] = part
        return results


class ShiftInvariantFeatures(PatchEstimator):
    """The features of `ShiftInvariantClassifier`, learned without labels, for any other estimator.

    It takes the same X. Its arguments, and its attributes that say nothing of classes, mean the
    same. With `n_windows=None`, it has 1, 4 and 16 windows for series, and 1, 2×2 and 4×4 for
    images. A feature stays near the range that it had in training, so it is safe to standardise.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import RidgeCV
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sdlrepro import ShiftInvariantFeatures
    >>> pitch, phase = np.random.default_rng(0).uniform([0.2, 0], [0.6, 7], (80, 2)).T
    >>> X = np.sin(pitch[:, None] * np.arange(100) + phase[:, None])
    >>> model = make_pipeline(ShiftInvariantFeatures(random_state=0), StandardScaler(), RidgeCV())
    >>> model.fit(X[:60], pitch[:60]).score(X[60:], pitch[60:]) > 0.99
    True
    """

    _ITERATES = False

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the atoms from samples X. y is ignored."""
        with self._fitting() as draft:
            draft._extractor = draft._trainer(draft._training_inputs(X)).train_without_labels()
        return self


def shape_of(schema: Schema) -> Shape:
    """Of one sample, as `as_inputs` gives it."""
    return Shape(*(1, *schema.shape)[-3:])


def as_inputs(samples: Collection) -> np.ndarray:
    """(n, height, width, channels), with series as images of one row."""
    return samples.padded()[:, None] if samples.kind == "series" else samples.samples
