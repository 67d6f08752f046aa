"""Numbers as targets: the recipe's ridge heads beside some linear ones, and their errors."""

import math
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from sdlrepro._base.threads import one_blas_thread
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.calibration import Calibration
from sdlrepro.pooled.features import Pool
from sdlrepro.pooled.masking import Trust
from sdlrepro.pooled.ridge_head import ridge_candidates
from sdlrepro.pooled.targets import Penalty, Targets
from sdlrepro.pooled.training import Ensemble, Trained, Trainer

_LINEAR = ("values", "unscaled values", "linear quantiles")
_PENALTIES = np.logspace(3, -8, 23)
_SEVERITY = 6  # a candidate weighs its mean squared error to this negative power
_EXACT = 1e-12  # a mean squared error below this is rounding


class Numbers(Targets):
    """The values are standard scores, and all samples are of one stratum."""

    @property
    def contrasts(self) -> np.ndarray:
        return np.eye(self.values.shape[1])

    def tune(self, held_out: Callable[[float], np.ndarray]) -> tuple[Penalty, np.ndarray]:
        """Each output's best penalty. A group's scores are at the best one for the other groups."""
        scores = np.array([held_out(penalty) for penalty in _PENALTIES])
        best = _without_each(self.losses(scores)).argmin(axis=1)
        return _PENALTIES[best[-1]], np.take_along_axis(scores, best[None, self.groups], 0)[0]

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each group's squared error (n_groups, m, n_outputs), from scores (m, n, n_outputs)."""
        squares = self.weights[:, None] * ((scores - self.values) ** 2 + _EXACT)
        sums = np.zeros((self.groups.max() + 1, *scores.shape[::2]))
        np.add.at(sums, self.groups, squares.swapaxes(0, 1))
        return sums


class Errors(NamedTuple):
    """The sizes of the held-out errors, for conformal intervals."""

    sizes: np.ndarray  # (n, n_outputs) rising
    coverages: np.ndarray  # (n, n_outputs) how often a new error is at most that size

    def margin(self, coverage: float) -> np.ndarray:
        """(n_outputs,)"""
        if coverage > (most := self.coverages.max(initial=0)) + 1e-9:
            raise ValueError(
                f"A coverage of {coverage:g} needs {math.ceil(coverage / (1 - coverage) - 1e-9):,} "
                "distinct training samples, or as many groups if there are groups. This model "
                f"supports at most {math.floor(1000 * most + 1e-6) / 1000:g}."
            )
        return np.where(self.coverages >= coverage - 1e-9, self.sizes, np.inf).min(axis=0)


def train(trainer: Trainer, samples: Samples, groups: np.ndarray) -> tuple[Trained, Errors]:
    """For targets (n, n_outputs). The model's scores are in their unit."""
    targets, centre, spread = _standardised(samples, groups)
    extractor, recipe = trainer.learn_dictionaries(), trainer.recipe
    levels = [(recipe.level,)] if recipe.level in extractor.pools else []
    families = [*((Pool(name, recipe.plain_bank),) for name in _LINEAR), *recipe.families, *levels]
    with one_blas_thread(), trainer.coding(extractor) as features:
        candidates = ridge_candidates(features, targets, families, trainer.seed)
    weights, scores = _weigh(np.array([candidate.scores for candidate in candidates]), targets)
    errors = spread * (scores - targets.values)

    extractor = extractor.with_pools(chain(*(candidate.pools for candidate in candidates)))
    calibration = Calibration(weights * spread, centre, np.zeros(0))
    trust = Trust(np.zeros(1), np.ones(1), centre)
    trained = trainer.finish(Ensemble(extractor, targets, candidates, calibration, trust))
    fair = slice(None if targets.is_fair else 0)
    return trained, _ranked(errors[fair], groups[fair])


def _standardised(samples: Samples, groups: np.ndarray) -> tuple[Numbers, np.ndarray, np.ndarray]:
    """With the targets' means and spreads. Of one group, single samples are held out."""
    _, y, weights = samples
    if len(y) < 2:
        raise ValueError("There is only 1 sample, or copies of it; at least two are needed.")
    centre = y[0] + np.average(y - y[0], axis=0, weights=weights)
    spread = np.hypot.reduce(y - centre) / np.sqrt(len(y))  # squares might overflow
    values, is_fair = (y - centre) / np.where(spread, spread, 1), bool(np.ptp(groups))
    groups = np.unique(groups, return_inverse=True)[1] if is_fair else np.arange(len(y))
    return Numbers(values, weights, groups, np.zeros_like(groups), groups, is_fair), centre, spread


def _weigh(scores: np.ndarray, targets: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' weights (m, n_outputs), and the held-out scores of their sum.

    Only the linear heads extrapolate, so the others join them only for a gain of a standard error.
    A group has no say in the weights for its own scores, or the errors would look too small.
    """
    losses, tries = _without_each(targets.losses(scores)), []
    for is_used in (np.arange(len(scores))[:, None] < len(_LINEAR), True):
        own = np.where(is_used, losses, np.inf)
        shares = (own / own.min(axis=1, keepdims=True)) ** -_SEVERITY
        tries.append(shares / shares.sum(axis=1, keepdims=True))
    sums = np.einsum("tnmo,mno->tno", np.array(tries)[:, targets.groups], scores)
    gains = -np.diff(targets.losses(sums), axis=1)[:, 0]
    totals, squares = _without_each(gains), _without_each(gains**2)
    is_mixed = totals * abs(totals) > squares - totals**2 / len(gains)
    return np.where(is_mixed[-1], *[own[-1] for own in tries[::-1]]), np.where(
        is_mixed[targets.groups], *sums[::-1]
    )


def _without_each(by_group: np.ndarray) -> np.ndarray:
    """Sums over all groups but one, for each in turn, and last over all of them."""
    total = by_group.sum(axis=0, keepdims=True)
    return np.concatenate([total - by_group, total])


def _ranked(errors: np.ndarray, groups: np.ndarray) -> Errors:
    """Each group counts once, and so does the new one, whose errors may be the largest of all."""
    _, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    shares, order = 1 / (counts[places] * (len(counts) + 1)), np.argsort(abs(errors), axis=0)
    return Errors(np.sort(abs(errors), axis=0), shares[order].cumsum(axis=0))
