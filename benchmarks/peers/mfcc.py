"""A usual classifier of sounds: librosa's MFCCs with a Gaussian SVM. It is not tuned."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from librosa.feature import mfcc
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


class MFCC(ClassifierMixin, BaseEstimator):
    """The means and deviations of 20 coefficients and of their changes, in frames of 25 ms."""

    def __init__(self, rate: int) -> None:
        self.rate = rate

    def fit(self, X: Iterable[np.ndarray], y: np.ndarray) -> Self:
        self.svm_ = make_pipeline(StandardScaler(), SVC(C=10)).fit([*map(self._describe, X)], y)
        return self

    def predict(self, X: Iterable[np.ndarray]) -> np.ndarray:
        return self.svm_.predict([*map(self._describe, X)])

    def _describe(self, padded: np.ndarray) -> np.ndarray:
        frame, hop = self.rate // 40, self.rate // 100
        sound, size = padded[~np.isnan(padded)], 2 ** int(np.ceil(np.log2(frame)))
        own = mfcc(y=sound, sr=self.rate, n_fft=size, win_length=frame, hop_length=hop, n_mels=40)
        return np.r_[*(f(x, axis=1) for x in (own, np.diff(own)) for f in (np.mean, np.std))]

    def __sklearn_tags__(self) -> Any:
        """With this tag the workflow pads sounds with NaN, and does not stretch them."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
