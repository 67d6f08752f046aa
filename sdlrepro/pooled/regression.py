"""Numbers as targets: the recipe's ridge heads beside some linear ones, and their errors.

Intervals rest on the held-out errors, so no group has a say in the choices made for its own scores.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sdlrepro._base.threads import one_blas_thread
from sdlrepro.data.splits import shuffled_folds
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.calibration import Calibration
from sdlrepro.pooled.features import Pool
from sdlrepro.pooled.heads import Candidate, Centred, Fitted, Head
from sdlrepro.pooled.masking import Trust
from sdlrepro.pooled.ridge import Ridge
from sdlrepro.pooled.ridge_head import ridge_candidates
from sdlrepro.pooled.scaling import LEAST_SPREAD, Moments
from sdlrepro.pooled.targets import Targets
from sdlrepro.pooled.training import Ensemble, Trained, Trainer

_LINEAR = ("values", "unscaled values", "smooth values", "linear quantiles")
_N_SCREENED, _N_FOLDS = 64, 5
_DAMPING = 0.05  # of the features' mean spread
_PENALTIES = np.logspace(3, -8, 23)
_SEVERITY = 8  # a candidate weighs its mean squared error to this negative power
_EXACT = 1e-12  # a mean squared error below this is rounding


class Numbers(Targets):
    """The values are standard scores, and all samples are of one stratum."""

    @property
    def contrasts(self) -> np.ndarray:
        return np.eye(self.values.shape[1])

    def tune(self, held_out: Callable[[float], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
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
    extractor, recipe, seed = trainer.learn_dictionaries(), trainer.recipe, trainer.seed
    levels = [(recipe.level,)] if recipe.level in extractor.pools else []
    bank, pools = recipe.plain_bank, [Pool(name, recipe.plain_bank) for name in _LINEAR]
    # The linear pools have no use for codes, and one atom costs least.
    bare = {bank: [replace(each, atoms=each.atoms[:1]) for each in extractor.banks[bank]]}
    with one_blas_thread(), trainer.coding(extractor) as features:
        plain = features._replace(extractor=replace(extractor, banks=bare)).with_pools(pools).kept()
        linear = ridge_candidates(plain, targets, [*zip(pools)], seed)
        if plain.stored:  # or else there are so many samples that screening would add little
            linear.append(_screened(pools[-1], plain.stored[pools[-1]], targets, seed))
        candidates = linear + ridge_candidates(features, targets, [*recipe.families, *levels], seed)
    weights, scores = _weigh(np.array([each.scores for each in candidates]), len(linear), targets)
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


def _screened(pool: Pool, features: np.ndarray, targets: Numbers, seed: int) -> Candidate:
    """A ridge on the quantiles that correlate most with each target: few channels may matter.

    The screening sees the targets, so it is repeated in each fold.
    """
    design = (centred := Centred(Moments.of(features).means)).expand(features)
    folds = shuffled_folds(targets.strata, _N_FOLDS, targets.groups, seed)

    def fit(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Ridge]]:
        """For each output, its columns, their gains, and a ridge on those."""
        shares = targets.weights * rows / (targets.weights @ rows)
        squares = np.einsum("n,nm,nm->m", shares, design, design)
        spreads = np.sqrt(np.fmax(squares - (shares @ design) ** 2, 0)) + LEAST_SPREAD
        for products in (shares * (targets.values - shares @ targets.values).T) @ design:
            columns = np.argsort(-abs(products) / spreads, kind="stable")[:_N_SCREENED]
            gains = 1 / (spreads[columns] + _DAMPING * spreads.mean()) / np.sqrt(len(columns))
            yield columns, gains, Ridge(design[np.ix_(rows, columns)] * gains, targets.take(rows))

    scores = np.empty((len(_PENALTIES), *targets.values.shape))
    for is_held in folds == np.unique(folds)[:, None]:
        for output, (columns, gains, ridge) in enumerate(fit(~is_held)):
            slopes, biases = map(np.array, zip(*map(ridge.solve, _PENALTIES), strict=True))
            held = design[np.ix_(is_held, columns)] * gains
            scores[:, is_held, output] = slopes[..., output] @ held.T + biases[:, [output]]
    penalties, held_out = targets.tune(dict(zip(_PENALTIES, scores, strict=True)).__getitem__)
    weights, intercepts = np.zeros((len(penalties), design.shape[1])), np.zeros(len(penalties))
    for output, (columns, gains, ridge) in enumerate(fit(np.ones(len(design), bool))):
        slopes, biases = ridge.solve(penalties)
        weights[output, columns], intercepts[output] = gains * slopes[:, output], biases[output]
    fitted = Fitted([Head(pool, centred, weights)], intercepts, {})
    return Candidate((pool,), held_out, lambda _: fitted)


def _weigh(scores: np.ndarray, n_linear: int, targets: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' weights (m, n_outputs), and the held-out scores of their sum.

    Only the linear ones extrapolate, so the others join them only for a gain of a standard error.
    """
    losses, tries = _without_each(targets.losses(scores)), []
    for n_used in (n_linear, len(scores)):
        own = np.where(np.arange(len(scores))[:, None] < n_used, losses, np.inf)
        tries.append(softmax(-_SEVERITY * np.log(own), axis=1))
    sums = np.einsum("tnmo,mno->tno", np.array(tries)[:, targets.groups], scores)
    gains = -np.diff(targets.losses(sums), axis=1)[:, 0]
    # For each group left out twice, as in `_without_each`, and last for none.
    totals = gains.sum(axis=0) - 2 * np.pad(gains, [(0, 1), (0, 0)])
    is_mixed = totals > np.sqrt(len(gains)) * gains.std(axis=0)
    weights = np.where(is_mixed[-1], tries[1][-1], tries[0][-1])
    return weights, np.where(is_mixed[targets.groups], sums[1], sums[0])


def _without_each(losses: np.ndarray) -> np.ndarray:
    """The total of the groups' losses without each one in turn, and last with all.

    A group is taken out twice, since to first order its targets have as large a part in the
    other groups' errors as in its own.
    """
    total = losses.sum(axis=0, keepdims=True)
    return np.concatenate([(total - losses) ** 2 / total + _EXACT**2, total])


def _ranked(errors: np.ndarray, groups: np.ndarray) -> Errors:
    """Each group counts once, and so does the new one, whose errors may be the largest of all."""
    _, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    shares, order = 1 / (counts[places] * (len(counts) + 1)), np.argsort(abs(errors), axis=0)
    return Errors(np.sort(abs(errors), axis=0), shares[order].cumsum(axis=0))
