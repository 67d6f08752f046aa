"""The classifier on pooled features. `svm_head` fits it for images, and `ridge_head` for series."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from sklearn.utils import gen_batches

from sdlrepro.pooled.calibration import Calibration
from sdlrepro.pooled.features import Features
from sdlrepro.pooled.products import Quadratic

_PIECE_VALUES = 2**16
_PIECE_SAMPLES = 32


class Head(NamedTuple):
    """Class c scores w_cᵀg + b_c, plus terms that are quadratic in g.

    g is the features, with the last ones bent, less their centre.
    """

    knots: np.ndarray  # (n_ramps + 1, n_bent) as `bend` takes them
    centre: np.ndarray  # (m,)
    linear: np.ndarray  # (n_classes, m) w
    bias: np.ndarray  # (n_classes,)
    terms: tuple[Quadratic, ...] = ()

    def steadied(self) -> "Head":
        """Precise enough that a sample's scores do not depend on the block that it is in."""
        knots, centre, linear, bias = (part.astype(np.float64) for part in self[:-1])
        return Head(knots, centre, linear, bias, tuple(term.steadied() for term in self.terms))

    def centred(self, features: np.ndarray) -> np.ndarray:
        """g, (n_samples, m)."""
        return np.hstack([centred for _, centred in self._pieces(features)])

    def scores(self, features: np.ndarray) -> np.ndarray:
        """(n_samples, n_classes). A class aims at +1 on its own samples and at −1 on the others."""
        scores = np.tile(self.bias, (len(features), 1))
        for columns, centred in self._pieces(features):
            scores += centred @ self.linear[:, columns].T
        for rows in gen_batches(len(features), _PIECE_SAMPLES) if self.terms else ():
            centred = self.centred(features[rows])
            scores[rows] += sum(term.scores(centred) for term in self.terms)
        return scores

    def trace_back(self, features: np.ndarray, by_scores: np.ndarray) -> np.ndarray:
        """From ∂L/∂scores to ∂L/∂features. No atom acts on the bent ones, so they get zero."""
        by_centred = by_scores @ self.linear
        for rows in gen_batches(len(features), _PIECE_SAMPLES) if self.terms else ():
            centred = self.centred(features[rows])
            by_centred[rows] += sum(
                term.trace_back(centred, by_scores[rows]) for term in self.terms
            )
        by_features = by_centred[:, : features.shape[1]]
        by_features[:, features.shape[1] - self.knots.shape[1] :] = 0
        return np.where(np.isnan(features), 0, by_features)

    def _pieces(self, features: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """g, in columns few enough to stay in the cache. What a gap hides is taken to be usual."""
        straight, bent = np.split(features, [features.shape[1] - self.knots.shape[1]], axis=1)
        width, end = _PIECE_VALUES // len(features) + 1, 0
        for part in (straight, bend(bent, self.knots)):
            has_gaps = np.isnan(part.min(initial=0))
            for first in range(0, part.shape[1], width):
                centred = part[:, first : first + width].astype(self.centre.dtype)
                centred -= self.centre[(columns := slice(end, end + centred.shape[1]))]
                end = columns.stop
                yield columns, np.nan_to_num(centred, copy=False) if has_gaps else centred


class HeadFitter(Protocol):
    """It validates its own settings when it is made, and then keeps them."""

    folds: np.ndarray  # (n_samples,) the fold that holds each sample out, or −1
    scores: np.ndarray  # (n_samples, n_classes) by heads that had not seen the sample
    calibration: Calibration
    class_means: np.ndarray  # (n_classes, n_features)

    def head(self) -> Head: ...

    def renew(self, features: Features) -> None:
        """Take the features of atoms that have moved."""


def bend(features: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Replace each of the last features by ramps that rise from 0 at one knot to 1 at the next.

    A linear head can then give such a feature any effect, and no value can have a large one.
    """
    if not knots.size:
        return features
    straight, bent = np.split(features, [-knots.shape[1]], axis=1)
    knots = knots.astype(features.dtype)
    ramps = bent[:, None] - knots[:-1]
    ramps /= np.diff(knots, axis=0)
    ramps = ramps.clip(0, 1, out=ramps).reshape(len(features), -1)
    return np.hstack([straight, ramps]) if straight.size else ramps
