"""Following a recipe: learn the dictionaries, validate and weigh the heads, supervise, and fit."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro.data.groups import join_groups
from sdlrepro.data.splits import group_copies
from sdlrepro.data.units import measure_units
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.calibration import Calibration, calibrate, log_shares
from sdlrepro.pooled.dictionaries import Dictionary, Slot, learn_dictionary, variety
from sdlrepro.pooled.features import (
    FRAMED_FACTOR,
    KEPT_VALUES,
    MAIN,
    Extractor,
    Features,
    Pool,
    blocks_of,
)
from sdlrepro.pooled.geometry import Shape
from sdlrepro.pooled.heads import Candidate, Summary
from sdlrepro.pooled.levels import Leveller
from sdlrepro.pooled.masking import Trust
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.reasons import atom_merits
from sdlrepro.pooled.recipes import Recipe, choose_recipe
from sdlrepro.pooled.scaling import Moments
from sdlrepro.pooled.settings import PooledSettings
from sdlrepro.pooled.strangeness import Strangeness, fit_strangeness
from sdlrepro.pooled.supervision import supervise, usual_steps
from sdlrepro.pooled.targets import Labels, Targets

_VALUES_FOR_UNITS, _VALUES_FOR_DICTIONARIES = 2**20, 2**22  # of the inputs that are drawn
_FEWEST_DRAWN = 16
_SAME_LEVEL = 0.01  # in standard scores, or in the logarithm of the spread
_LEAST_GAIN = 0.02  # of the loss, for which optional candidates are taken
_WORTH_TEACHING = 0.5  # the least share of the decision for which atoms are supervised unasked
_FEW_MISTAKES, _SMALL_ERROR = 50, 0.01  # on held-out samples; below both, they have little to learn


class Ensemble(NamedTuple):
    """All that validation has settled."""

    extractor: Extractor
    targets: Targets
    candidates: list[Candidate]
    calibration: Calibration
    trust: Trust

    @property
    def held_out_logits(self) -> np.ndarray:
        return self.calibration.logits([candidate.scores for candidate in self.candidates])


class Trained(NamedTuple):
    model: PooledModel
    losses: np.ndarray  # at each step of supervision
    merits: np.ndarray  # as `reasons.atom_merits` gives them


def without_copies(samples: Samples, groups: np.ndarray) -> tuple[Samples, np.ndarray]:
    """One of each sample, with the weight of its copies. Groups that share one are joined.

    Blank samples are equal by nature, and not by copying, so each of them counts.
    """
    inputs, y, weights = samples
    copies = group_copies(inputs)
    for row in np.flatnonzero(np.bincount(copies)[copies] > 1):
        if not (inputs[row] > np.fmin.reduce(inputs[row], axis=(0, 1))).any():
            copies[row] = len(y) + row
    keys, groups = np.c_[copies, y], join_groups(copies, groups)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    if len(firsts) < len(y):
        inputs, y, groups = (part[firsts] for part in (inputs, y, groups))
        weights = np.bincount(places, weights)
    return Samples(inputs, y, weights / weights.mean()), groups


@dataclass(frozen=True)
class Trainer:
    """`few_labels` calls the stages of `train` apart, and guesses labels between them."""

    inputs: np.ndarray  # (n, height, width, channels)
    rate: float | None  # of series, in Hz
    settings: PooledSettings
    seed: int
    n_jobs: int | None
    verbose: bool

    @cached_property
    def recipe(self) -> Recipe:
        return choose_recipe(self.inputs, self.rate, self.settings)

    def train(self, labels: Labels) -> Trained:
        return self.finish(self.validate(self.learn_dictionaries(), labels.targets(self.seed)))

    def train_without_labels(self) -> Extractor:
        extractor = self.learn_dictionaries()
        with self.coding(extractor) as features:
            known = features.of(self._drawn(KEPT_VALUES // extractor.n_features))
        return replace(
            extractor, ranges={pool: Moments.of(own).range for pool, own in known.items()}
        )

    def learn_dictionaries(self) -> Extractor:
        recipe, inputs, n_values = self.recipe, self.inputs, Shape(*self.inputs.shape[1:]).n_values
        units = measure_units(inputs, inputs[self._drawn(_VALUES_FOR_UNITS // n_values)])
        leveller = Leveller(units, recipe.levelling)
        drawn = self._drawn(_VALUES_FOR_DICTIONARIES * min(recipe.grain, FRAMED_FACTOR) // n_values)
        blocks = blocks_of(inputs, drawn, grain=recipe.grain)
        batches = [leveller(block.of(inputs)) for block in blocks]

        share = variety(batches)

        def learn(slot: Slot) -> Dictionary:
            rng = self._generator(1, slot.scale.size, *slot.view[:3])
            return learn_dictionary(batches, slot, rng, share)

        banks = {
            name: list(self._bar(in_threads(learn, slots, self.n_jobs), "dictionaries", len(slots)))
            for name, slots in recipe.banks.items()
        }
        levels = np.concatenate([batch.levels for batch in batches], axis=1)
        have_one_level = np.ptp(levels, axis=1).max() < _SAME_LEVEL
        pools = recipe.pools if have_one_level else [*recipe.pools, recipe.level]
        return Extractor(recipe.shape, leveller, banks, tuple(pools), grain=recipe.grain)

    def validate(self, extractor: Extractor, targets: Targets) -> Ensemble:
        """Supervision shows the atoms every label, so all validation comes before it."""

        def weigh(own: list[Candidate], rows: np.ndarray | bool = True) -> Calibration:
            # Free intercepts would favour a class that an SVM easily confuses, and add mistakes.
            scores = [np.where(rows, each.scores, np.nan) for each in own]
            return calibrate(scores, targets, are_tied=not extractor.shape.is_series)

        with one_blas_thread(), self.coding(extractor) as features:
            candidates, optional, masked = self.recipe.shortlist(features, targets, self.seed)
            for more in optional:
                rows = ~np.isnan(sum(each.scores for each in more))
                if weigh(candidates + more).beats(weigh(candidates, rows), _LEAST_GAIN):
                    candidates = candidates + more
            calibration = weigh(candidates)
            trust = Trust(np.zeros(1), np.ones(1), log_shares(targets))
            if masked:
                logits = calibration.logits([each.masked_scores for each in candidates])
                trust = masked.fit_trust(logits, targets, trust.prior)
        extractor = extractor.with_pools(pool for each in candidates for pool in each.pools)
        return Ensemble(extractor, targets, candidates, calibration, trust)

    def finish(self, ensemble: Ensemble) -> Trained:
        extractor, targets, candidates, (weights, intercepts, _), trust = ensemble
        heads, summaries = [], dict[Pool, Summary]()
        with one_blas_thread():
            losses = self._supervise(ensemble) if self._supervises(ensemble) else []
            with self.coding(extractor, bool(losses)) as features:
                moved = features.with_pools(p for p in extractor.pools if p.bank == MAIN)
                moved = moved.kept() if losses and len(moved.extractor.pools) > 1 else moved
                for candidate, weight in zip(candidates, weights, strict=True):
                    fitted = candidate.fit(moved if losses and _is_taught(candidate) else None)
                    heads += [head.times(weight) for head in fitted.heads]
                    intercepts = intercepts + weight * fitted.intercepts
                    summaries |= fitted.summaries
            ranges = {pool: own.moments.range for pool, own in summaries.items()}
            extractor = replace(extractor, ranges=ranges)
            model = PooledModel(
                extractor, heads, intercepts, trust, _strangeness(ensemble, summaries)
            )
            means = {pool: own.means for pool, own in summaries.items()}
            merits = atom_merits(model, means, targets.contrasts)
        return Trained(model, np.array(losses), merits)

    @contextmanager
    def coding(self, extractor: Extractor, is_shown: bool = True) -> Iterator[Features]:
        with tqdm(desc="coding", unit=" samples", disable=not (self.verbose and is_shown)) as bar:
            yield Features(extractor, self.inputs, self.n_jobs, bar.update)

    def _supervises(self, ensemble: Ensemble) -> bool:
        if self.settings.supervised is not None:
            return self.settings.supervised
        weights, (_, targets, candidates, *_) = ensemble.calibration.weights, ensemble
        if self.settings.max_iter or not self.recipe.supervises:
            return bool(self.settings.max_iter)
        if weights[list(map(_is_taught, candidates))].sum() <= _WORTH_TEACHING * weights.sum():
            return False
        is_wrong = (ensemble.held_out_logits.argmax(axis=1) != targets.strata)[targets.folds >= 0]
        return is_wrong.sum() >= min(_FEW_MISTAKES, _SMALL_ERROR * len(is_wrong))

    def _supervise(self, ensemble: Ensemble) -> list[float]:
        most, pools = self.recipe.coarse_windows, []
        for pool in ensemble.extractor.pools:
            is_fine = pool.pooling.n_windows > most
            if pool.bank == MAIN and pool.pooling.has_atoms:
                pools.append(Pool(f"mean {most}") if is_fine else pool)
        features = Features(ensemble.extractor.with_pools(pools), self.inputs, self.n_jobs)
        n_steps = self.settings.max_iter or usual_steps(features)
        steps = supervise(features, ensemble.targets, n_steps, self._generator(2))
        return list(self._bar(steps, "supervising", n_steps))

    def _drawn(self, n_samples: int) -> np.ndarray:
        return self._generator(0).permutation(len(self.inputs))[: max(n_samples, _FEWEST_DRAWN)]

    def _generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def _bar(self, steps: Iterable, stage: str, total: int) -> Any:
        return tqdm(steps, stage, total, disable=not self.verbose)


def _strangeness(ensemble: Ensemble, summaries: dict[Pool, Summary]) -> Strangeness:
    """Only the scores of classes have values to aim at."""
    _, targets, candidates, (weights, intercepts, _), _ = ensemble
    # The weights for numbers are in their targets' units, and have an axis for those.
    shares = np.reshape(weights / weights.sum(axis=0).clip(1e-300), (len(weights), -1)).sum(axis=1)
    says = {p: share for own, share in zip(candidates, shares, strict=True) for p in own.pools}
    logits, unit = np.zeros(targets.values.shape), np.zeros(len(intercepts) + 1)
    if targets.strata.any():
        logits, unit = ensemble.held_out_logits, np.r_[intercepts, 1 / weights.sum()]
    sketches = {pool: own.sketch for pool, own in summaries.items()}
    return fit_strangeness(sketches, says, targets, logits, unit)


def _is_taught(candidate: Candidate) -> bool:
    return any(pool.bank == MAIN and pool.pooling.has_atoms for pool in candidate.pools)
