"""`ShiftInvariantClassifier`: code every patch, pool the codes, and classify."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro._base.threads import in_threads
from sdlrepro.estimators.arguments import Running, checked
from sdlrepro.estimators.fitted import Estimator
from sdlrepro.estimators.labels import encode_known_labels, encode_labels
from sdlrepro.estimators.pooled_arrays import from_arrays, to_arrays
from sdlrepro.estimators.rows import check_sides, flattened
from sdlrepro.estimators.shapes import Shaping, as_shape
from sdlrepro.estimators.stored import Arrays, Stored
from sdlrepro.estimators.weights import class_weights, sample_weights
from sdlrepro.learning.task import Samples
from sdlrepro.learning.voting import Ballot, single_vote
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.scales import MAX_WINDOWS, Shape
from sdlrepro.pooled.training import PooledSettings, Trainer

MAX_CLASSES = 1000


class ShiftInvariantClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, Estimator
):
    """A supervised dictionary of patches, for images, series and spectra.

    Every patch is coded by the lasso, the codes are averaged under a few windows, and an SVM
    classifies the averages. The atoms are trained to lower that SVM's loss. The paper names such a
    model as its next step; this one is ours. docs/shift-invariant.md describes it.

    X is (n, length), (n, height, width) or (n, height, width, channels), in any unit.

    Parameters
    ----------
    n_components : int
        k, the number of atoms for each size of patch.
    patch_sizes : int, sequence of int, or None
        The side or length of the patches. None means sizes that double, from a few values up to a
        series' length or a third of an image's side.
    n_windows : int or None
        The windows along each axis: at most 16 for series, and 4 for images. With 1, it does not
        matter where a pattern lies. None chooses by cross-validation.
    kappa : float
        κ, the weight of sparsity, for patches of about unit norm.
    supervised : bool
        Train the atoms on the labels. With False they only reconstruct.
    max_iter : int or None
        Steps of supervision, of 32 samples each. None means 10 passes over the samples that
        cross-validation leaves in doubt, but at most 1,000 steps.
    input_shape : tuple of int or None
        The shape of a sample, if X has flat rows. For series (n, length, channels), which would
        otherwise be taken for images, give (1, length, channels).
    class_weight : "balanced", dict or None
        Weights by label, in training and in validation. "balanced" gives each class the same total.
    random_state : int, RandomState or None
        The same seed gives the same model, whatever `n_jobs` is.
    n_jobs : int or None
        Threads; −1 means all cores.
    verbose : int
        Show progress bars.

    Attributes
    ----------
    classes_ : (n_classes,)
    input_shape_ : tuple of int
    patch_sizes_ : tuple of int
    components_ : list of arrays
        For each size, k atoms with the axes of `input_shape_`. An atom has at most 9 values along
        an axis, so a larger patch is seen at a lower resolution.
    n_windows_ : int
    loss_curve_ : (n_steps,)
        The loss on each step's batch. It is empty without supervision.
    n_iter_ : int
        The steps of supervision, and one for the final SVM.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sdlrepro import ShiftInvariantClassifier
    >>> digits = load_digits(n_class=3)
    >>> X, y = digits.images, digits.target
    >>> model = ShiftInvariantClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 3, 5]]).tolist()
    [1, 0, 2]
    >>> [atoms.shape for atoms in model.components_]
    [(96, 3, 3), (96, 5, 5), (96, 7, 7)]
    """

    _model: PooledModel

    def __init__(
        self,
        n_components: int = PooledSettings.n_components,
        *,
        patch_sizes: int | Sequence[int] | None = None,
        n_windows: int | None = None,
        kappa: float = PooledSettings.kappa,
        supervised: bool = True,
        max_iter: int | None = None,
        input_shape: Sequence[int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.patch_sizes = patch_sizes
        self.n_windows = n_windows
        self.kappa = kappa
        self.supervised = supervised
        self.max_iter = max_iter
        self.input_shape = input_shape
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from samples X and labels y (n_samples,).

        A sample of weight zero is left out. A fit that fails or is interrupted changes nothing.
        """
        settings, running = checked(PooledSettings, self), checked(Running, self)
        with self._fitting() as draft:
            samples = draft._samples(X, y, sample_weight)
            _check_fits(settings, as_shape(draft.input_shape_))
            trainer = Trainer(
                *samples, settings, running.draw_seed(), running.n_jobs, running.verbose > 0
            )
            draft._model, draft.loss_curve_ = trainer.train()
            draft.n_iter_ = len(draft.loss_curve_) + 1
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each sample, (n_samples,)."""
        best = self._logits(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities (n_samples, n_classes), calibrated on held-out training samples."""
        return softmax(self._logits(X), axis=1)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of the second class (n_samples,), or else logits (n_samples, n_classes)."""
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The pooled features, float32 (n_samples, n_pooled), ordered by size, atom and window."""
        inputs = self._inputs(X)
        return self._in_blocks(
            lambda rows: self._model.extractor.code(inputs[rows]).features, inputs
        )

    def evidence(self, X: ArrayLike, label: object = None) -> np.ndarray:
        """Where each sample speaks for a class: (n_samples, length) or (n_samples, height, width).

        A place's value is the rate at which the class's logit would grow if the codes of the
        patches there grew. Without a `label`, each sample's predicted class is used.
        """
        inputs = self._inputs(X)
        chosen = None
        if label is not None:
            chosen = encode_known_labels(np.array([label], dtype=object), self.classes_, "label")
        maps = self._in_blocks(lambda rows: self._model.evidence(inputs[rows], chosen), inputs)
        return maps.reshape(len(maps), -1) if as_shape(self.input_shape_).is_series else maps

    @property
    def components_(self) -> list[np.ndarray]:
        check_is_fitted(self)
        dictionaries, n_axes = [], len(self.input_shape_)
        for coder in self._model.extractor.coders:
            atoms = np.moveaxis(coder.atoms.reshape(len(coder.atoms), -1, *coder.scale.taps), 1, 3)
            sides = atoms.shape[2:3] if n_axes == 1 else atoms.shape[1 : 1 + n_axes]
            dictionaries.append(atoms.reshape(len(atoms), *sides))
        return dictionaries

    @property
    def patch_sizes_(self) -> tuple[int, ...]:
        check_is_fitted(self)
        return tuple(coder.scale.size for coder in self._model.extractor.coders)

    @property
    def n_windows_(self) -> int:
        check_is_fitted(self)
        return self._model.extractor.coders[0].scale.n_windows

    @property
    def _n_features_out(self) -> int:
        return self._model.extractor.n_features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _arrays(self) -> Arrays:
        return super()._arrays() | to_arrays(self._model)

    def _restore(self, stored: Stored) -> None:
        checked(PooledSettings, self)
        checked(Shaping, self)
        super()._restore(stored)
        self.classes_, self.loss_curve_ = stored.classes(), stored.numbers("loss_curve_", None)
        self.input_shape_ = tuple(stored.counts("input_shape_", None).tolist())
        if math.prod(self.input_shape_) != self.n_features_in_:
            raise ValueError(f"input_shape_ does not hold {self.n_features_in_} features.")
        self._model = from_arrays(stored, as_shape(self.input_shape_), len(self.classes_))

    def _voice(self, X: ArrayLike) -> tuple[Ballot, np.ndarray]:
        """This model's part in a vote, and its probabilities."""
        logits = self._logits(X)
        return single_vote(logits), softmax(logits, axis=1)

    def _samples(self, X: Any, y: Any, sample_weight: Any) -> Samples:
        rows, sides = flattened(X)
        rows, y = validate_data(self, rows, y)
        self.input_shape_ = sides or rows.shape[1:]
        if given := checked(Shaping, self).input_shape:
            check_sides(self.input_shape_, tuple(given), "input_shape is")
            self.input_shape_ = tuple(given)
        weights = sample_weights(sample_weight, len(y))
        if not weights.all():
            rows, y, weights = (part[weights > 0] for part in (rows, y, weights))
        self.classes_, codes = encode_labels(y, semi_supervised=False)
        if (n_classes := len(self.classes_)) > MAX_CLASSES:
            raise ValueError(f"y has {n_classes:,} classes; the limit is {MAX_CLASSES:,}.")
        by_class = class_weights(self.class_weight, self.classes_, np.bincount(codes, weights))
        inputs = rows.reshape(-1, *as_shape(self.input_shape_))
        return Samples(inputs, codes, weights * by_class[codes])

    def _inputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows, sides = flattened(X)
        if sides:
            check_sides(sides, self.input_shape_, "the model was fitted on")
        return validate_data(self, rows, reset=False).reshape(-1, *self._model.extractor.shape)

    def _logits(self, X: Any) -> np.ndarray:
        inputs = self._inputs(X)
        return self._in_blocks(lambda rows: self._model.logits(inputs[rows]), inputs)

    def _in_blocks(self, compute: Callable[[slice], np.ndarray], inputs: np.ndarray) -> np.ndarray:
        blocks = gen_batches(len(inputs), self._model.extractor.shape.block_size)
        return np.concatenate(list(in_threads(compute, blocks, self.n_jobs)))


def _check_fits(settings: PooledSettings, shape: Shape) -> None:
    longest = max(shape.height, shape.width)
    if (size := max(settings.patch_sizes or [0])) > longest:
        raise ValueError(f"patch_sizes has {size}, but a sample's longest side is {longest}.")
    most = MAX_WINDOWS if shape.is_series else int(MAX_WINDOWS**0.5)
    if (settings.n_windows or 1) > most:
        raise ValueError(f"n_windows may be at most {most} for images, not {settings.n_windows}.")
