"""How far to trust the scores of a series that is mostly missing, by trying that in training."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from sdlrepro.data.collection import series_lengths
from sdlrepro.pooled.calibration import soft_targets
from sdlrepro.pooled.targets import Targets

_SHARES = np.array([1 / 24, 1 / 4])  # of the steps are kept
_N_SAMPLES, _FEWEST, _VALUES = 20, 10, 2**20  # fewer are masked if they have more values
_SPARSE = 1 / 3  # a channel is left out if it is less complete than this, beside the best one
_SHORT = 0.05  # so many of the training series are shorter than the length that is masked


class Trust(NamedTuple):
    """With few known values, the logits move towards those of the classes' shares."""

    counts: np.ndarray  # (k,) of known values, rising
    factors: np.ndarray  # (k,) what is left of the logits' distance, from 0 to 1
    prior: np.ndarray  # (n_classes,)
    by_channel: np.ndarray = np.zeros(0)  # the known values that each needs to count as whole

    def of(self, inputs: np.ndarray) -> np.ndarray:
        """The factors (n, 1). A channel that breaks off misleads as a whole series that does.

        An empty one does not, since its features are left out.
        """
        if len(self.by_channel):
            shares = self._known_shares(inputs)
            counts = self.counts[-1] * np.min(shares, axis=1, where=shares > 0, initial=1)
        else:
            counts = np.count_nonzero(inputs == inputs, axis=(1, 2, 3))
        return np.interp(counts, self.counts, self.factors)[:, None]

    def without_sparse_channels(self, inputs: np.ndarray) -> np.ndarray:
        """Those become NaN, so that they do not lower the trust in the other channels."""
        if len(self.by_channel) < 2:
            return inputs
        shares = self._known_shares(inputs)
        is_sparse = shares < _SPARSE * shares.max(axis=1, keepdims=True)
        return np.where(is_sparse[:, None, None], np.nan, inputs) if is_sparse.any() else inputs

    def _known_shares(self, inputs: np.ndarray) -> np.ndarray:
        """(n, channels): how complete each is, from 0 to 1."""
        return np.minimum(np.count_nonzero(inputs == inputs, axis=(1, 2)) / self.by_channel, 1)


class Masked(NamedTuple):
    """Copies of some series, for each of the shares in turn."""

    inputs: np.ndarray
    owners: np.ndarray  # the rows that they are copies of
    whole: float  # the known values of a short training series
    by_channel: np.ndarray  # and those of each of its channels

    def fit_trust(self, logits: np.ndarray, targets: Targets, prior: np.ndarray) -> Trust:
        """The factors of least log loss, from the copies' held-out logits."""
        own, factors = targets.take(self.owners), []
        # The copies were drawn evenly from the classes, so each stands for more or fewer samples.
        weights = np.exp(prior[own.strata]) / np.bincount(own.strata)[own.strata]
        for rows in np.split(np.arange(len(logits)), len(_SHARES)):
            wanted = soft_targets(own.take(rows)._replace(weights=weights[rows]))

            def loss(factor: float, own: np.ndarray, wanted: np.ndarray) -> float:
                return -np.vdot(wanted, log_softmax(prior + factor * (own - prior), axis=1))

            found = optimize.minimize_scalar(loss, bounds=(0, 1), args=(logits[rows], wanted))
            factors.append(found.x)
        rising = np.minimum.accumulate([1, *factors[::-1], 0])[::-1]
        return Trust(self.whole * np.r_[0, _SHARES, 1], rising, prior, self.by_channel)


def mask(inputs: np.ndarray, targets: Targets, seed: int) -> Masked | None:
    """A copy keeps its start, or its end, or scattered steps. None if nothing can be held out."""
    order, rng = targets.by_turns(seed), np.random.default_rng(seed)
    n_samples = np.clip(_VALUES // inputs[0].size, _FEWEST, _N_SAMPLES)
    if not len(rows := order[targets.folds[order] >= 0][:n_samples]):
        return None
    drawn = inputs[order[: np.clip(8 * _VALUES // inputs[0].size, 40, 1000)], 0]
    length = max(int(np.quantile(series_lengths(drawn), _SHORT)), 1)
    owners, steps = np.tile(rows, len(_SHARES)), np.arange(length)
    ranks = np.array([steps, steps[::-1], rng.permutation(length)])[
        rng.integers(3, size=len(owners))
    ]
    is_kept = ranks < np.ceil(_SHARES * length).repeat(len(rows))[:, None]
    copies = np.where(is_kept[:, None, :, None], inputs[owners, :, :length], np.nan)
    known = np.count_nonzero(drawn == drawn, axis=1)
    by_channel = np.quantile(known, _SHORT, axis=0).clip(1)
    return Masked(copies, owners, np.quantile(known.sum(axis=1), _SHORT), by_channel)
