"""`ShiftInvariantClassifier`: code every patch, pool the codes, and classify."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted, validate_data

from sdlrepro._base.masks import refuse_masked
from sdlrepro.data.groups import part_unlabelled
from sdlrepro.estimators.events import EventFinder
from sdlrepro.estimators.fitted import Classifier
from sdlrepro.estimators.labels import encode_known_labels, encode_labels
from sdlrepro.estimators.predictor import PatchPredictor
from sdlrepro.estimators.scanning import with_labels
from sdlrepro.estimators.stored import Stored
from sdlrepro.estimators.weights import weigh_by_class
from sdlrepro.learning.task import Samples
from sdlrepro.pooled import few_labels
from sdlrepro.pooled.targets import Labels, relative_to_mean

if TYPE_CHECKING:
    import pandas as pd

MAX_CLASSES = 1000


@dataclass(eq=False, repr=False, kw_only=True)
class ShiftInvariantClassifier(EventFinder, Classifier, PatchPredictor):
    """Dictionaries of patches, for images, series, spectra and sounds.

    Every patch is coded by the lasso, the codes are pooled over the sample, and a classifier takes
    the pooled codes. The paper names such a model as its next step; this one is ours.
    docs/shift-invariant.md describes it, and docs/series.md shows it on recordings.

    X holds images, (n, height, width) or (n, height, width, channels), or series: (n, length),
    (n, length, channels), (n, channels, length), or a list of series of any lengths. A DataFrame
    in a list is a recording: its rows are steps in time, and its columns named channels. Trailing
    NaN is padding, and any other NaN or masked value is a gap. The unit does not matter, and nor
    does a sample's gain or exposure, unless validation shows that it tells the classes apart.

    The model remembers `time`, `channels`, `rate` and `missing`. Any method that takes new samples,
    but `score`, can override them, as in `predict(X, time="stamp")`.

    Parameters
    ----------
    n_components : int or None
        k, the number of atoms for each size of patch. A series shares them out among the values and
        the slopes of all channels together, and each channel alone. None means 64 for each of
        those, and 96 for images, or 192 for 5,000 or more in colour. A large image may get as many
        again, or 128, to find small marks.
    kind : "series", "image" or None
        None takes a sample with two sides for a series if one is at most 16 and the other at least
        8 times that, and for an image if neither is over 3 times the other. Any other needs a
        `kind`. A series' channels are its shorter side.
    time : str, False or None
        The column of a DataFrame that holds the time. None means one whose type or plain name says
        so, and False that there is none.
    channels : list of str, or None
        The columns of a DataFrame to use, or names for an array's channels. None means all but the
        time, unless one only rises or only falls: that may be a clock, and is refused.
    rate : float or None
        Steps in a second. None means what the times show. Samples at another rate are refused.
        From 2,000 on, long series are taken for sounds, and seen mainly as spectrograms.
    missing : float, list of float, or None
        Values that stand for a missing one, beside NaN and anything of size 1e30 or more.
    patch_sizes : int, sequence of int, or None
        The side or length of the patches. None means sizes that double, from a few values up to a
        series' length or a third of an image's side.
    n_windows : int or None
        The windows along each axis: at most 16 for series, and 8 for images. With 1, it does not
        matter where a pattern lies. None lets validation choose among several, or weigh them.
        A spectrogram has its own windows, unless this is 1.
    kappa : float
        κ, the weight of sparsity, for patches of about unit norm.
    supervised : bool or None
        Train the atoms on the labels. With False they only reconstruct. None means True if
        `max_iter` is given, and else for images, unless small marks decide, most labels are
        guessed, or validation finds hardly a mistake.
    max_iter : int or None
        Steps of supervision, of 32 samples each. None means 10 passes over the samples, but at most
        2,000 steps, and fewer of both for large samples.
    augment : "mirror", "shift", a list of both, or None
        Train on copies of each image too: mirrored left to right, or moved by a thirty-second of a
        side in four directions. Validation never parts a copy from its original.
    semi_supervised : bool
        Treat the label −1 as "unlabelled". Such samples help to learn the atoms, and are trained on
        with guessed labels, unless held-out true labels speak against that. See docs/few-labels.md.
    input_shape : tuple of int or None
        The shape of a sample, if X has flat rows. (1, length, channels) is always a series.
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
    schema_ : Schema
        What the model expects of new samples. Print it to see how X was read.
    kind_ : "series" or "image"
    input_shape_ : tuple of int
        Of the longest sample, if `lengths_vary_`.
    usual_length_ : int
        The median length of the training series.
    channel_names_ : (n_channels,)
        Only if the channels had names. Those of later DataFrames are then found by name.
    patch_sizes_ : tuple of int
    components_ : list of arrays
        For each size, k atoms with the axes of `input_shape_`. An atom has at most 9 values along
        an axis, so a larger patch is seen at a lower resolution. An atom of slopes is given as the
        waveform that has them. Those of a spectrogram are (k, bands, frames).
    atoms_ : list of arrays
        The same atoms, always as (k, rows, columns, channels). A series has one row.
    atom_importances_ : list of arrays
        For each size, (n_classes, k): what each atom adds to the logit of a class's usual sample.
    framing_ : Framing or None
        How a long series is cut into the frames of its spectrogram.
    n_windows_ : int
        The most windows along an axis that the model uses.
    loss_curve_ : (n_steps,)
        The loss on each step's batch. It is empty without supervision.
    n_iter_ : int
        The steps of supervision, and one for the final classifier.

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

    semi_supervised: bool = False
    class_weight: str | Mapping[Any, float] | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from samples X and labels y (n_samples,).

        A sample of weight zero is left out. Validation never parts the samples of one of the
        `groups` (n_samples,), nor copies. A fit that fails or is interrupted changes nothing.
        """
        with self._fitting() as draft:
            refuse_masked(y=y)
            samples, groups = draft._samples(X, validate_data(draft, y=y), sample_weight, groups)
            samples = draft._encoded(samples)
            trainer, samples, groups = draft._set_out(samples, part_unlabelled(groups, samples.y))
            labels = Labels(samples.y, samples.weights, groups, len(draft.classes_))
            weigh = partial(weigh_by_class, self.class_weight, draft.classes_)
            draft._keep(
                few_labels.train(trainer, labels, weigh)
                if labels.y.min() < 0
                else trainer.train(labels)
            )
        return self

    def predict(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """The label of each sample, (n_samples,). It warns of any that is unlike all it knows."""
        best = self.verdicts(X, **keys).warned().argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """Probabilities (n_samples, n_classes), calibrated on held-out training samples."""
        return softmax(self._scores(self._inputs(X, keys)), axis=1)

    def decision_function(self, X: ArrayLike, **keys: Any) -> np.ndarray:
        """The log-odds of the second class (n_samples,), or else logits (n_samples, n_classes)."""
        logits = self._scores(self._inputs(X, keys))
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def evidence(self, X: Any, label: object = None, **keys: Any) -> np.ndarray:
        """Where each sample speaks for a class: (n_samples, length) or (n_samples, height, width).

        A place's value is what the matches there add to the class's logit.
        Without a `label`, each sample's predicted class is used. One sample alone gets one map.
        """
        return self._evidence(X, self._contrast(label), keys)

    def explain(self, x: ArrayLike, label: object = None, **keys: Any) -> "pd.DataFrame":
        """The 20 matches in one sample that do most for its predicted class, or for `label`.

        A row's atom is `components_[patch_sizes_.index(size)][atom]`, and the strongest is first.
        It added `contribution` to the class's logit. In an image, it matched the pixels
        `x[top:bottom, left:right]`. In a series, it matched the steps from `start` to before
        `stop`, mainly in `channel`. Where the model knows them, `channel_name` follows, and
        `axis_start`, `axis_stop` and `axis_unit` give the place in seconds, or as in the header.
        A match in a spectrogram lies between `band_low` and `band_high`: in Hz, or without a rate
        in cycles per step.
        """
        return self._explain(x, self._contrast(label), keys)

    def scan(
        self, recording: ArrayLike, step: int, window: int | None = None, **keys: Any
    ) -> "pd.DataFrame":
        """Classify a window at every `step` of one long series, which may be a memory map.

        Each row has `start`, `stop`, `label`, a probability `p_…` for each class, and `novelty`.
        Without a `window`, they are as long as the training series, or as their median.
        """
        return with_labels(self._scan(recording, step, window, keys), self, str)

    def _restore(self, stored: Stored) -> None:
        self.classes_ = stored.classes()
        super()._restore(stored)

    @property
    def _contrasts(self) -> np.ndarray:
        return relative_to_mean(len(self.classes_))

    def _contrast(self, label: object) -> np.ndarray | None:
        check_is_fitted(self)
        if label is None:
            return None
        [number] = encode_known_labels(np.array([label], dtype=object), self.classes_, "label")
        return self._contrasts[number]

    def _encoded(self, samples: Samples) -> Samples:
        inputs, y, weights = samples
        self.classes_, codes = encode_labels(y, self.semi_supervised)
        if (n_classes := len(self.classes_)) > MAX_CLASSES:
            raise ValueError(f"y has {n_classes:,} classes; the limit is {MAX_CLASSES:,}.")
        if codes.min() >= 0:  # or else the classes are weighed once the missing labels are guessed
            weights = weigh_by_class(self.class_weight, self.classes_, weights, codes)
        return Samples(inputs, codes, weights)
