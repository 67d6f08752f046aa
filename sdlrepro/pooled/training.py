"""Training the shift-invariant model: dictionaries, poolings, supervision, and the head."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from tqdm import tqdm

from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro.data.groups import join_groups
from sdlrepro.data.splits import group_copies, stratified_order
from sdlrepro.data.units import measure_units
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.calibration import Calibration, Labels
from sdlrepro.pooled.dictionaries import Dictionary, learn_dictionary
from sdlrepro.pooled.features import Extractor, Features, blocks_of, prepare
from sdlrepro.pooled.geometry import COARSE_WINDOWS, Shape
from sdlrepro.pooled.head import HeadFitter
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.plan import Plan, PooledSettings, Slot, make_plan
from sdlrepro.pooled.reasons import atom_merits
from sdlrepro.pooled.ridge_head import RidgeFitter
from sdlrepro.pooled.supervision import supervise, usual_steps
from sdlrepro.pooled.svm_head import SvmFitter
from sdlrepro.pooled.windows import choose_windows

_VALUES_FOR_UNITS = 2**20
_VALUES_FOR_DICTIONARIES = 2**22  # of the inputs from which patches are drawn
_FEWEST_FOR_DICTIONARIES = 16  # inputs
_SAMPLES_FOR_WINDOWS = 2000

# The model, the loss at each step of supervision, and `reasons.atom_merits`.
Trained = tuple[PooledModel, np.ndarray, np.ndarray]


def without_copies(samples: Samples, groups: np.ndarray) -> tuple[np.ndarray, Labels]:
    """One of each sample, with the weight of its copies. Groups that share one are joined."""
    (inputs, y, weights), n_classes = samples, int(samples.y.max()) + 1
    copies = group_copies(inputs)
    keys, groups = copies * (n_classes + 1) + y, join_groups(copies, groups)  # y may be −1
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) < len(y):
        inputs, y, groups = (part[firsts] for part in (inputs, y, groups))
        weights = np.bincount(places, weights)
    return inputs, Labels(y, weights / weights.mean(), groups, n_classes)


@dataclass(frozen=True)
class Trainer:
    """`few_labels` calls the stages of `train` apart, and guesses labels between them."""

    inputs: np.ndarray  # (n, height, width, channels)
    labels: Labels
    settings: PooledSettings
    seed: int
    n_jobs: int | None
    verbose: bool

    def train(self) -> Trained:
        extractor, fitter = self.validate(self.learn_dictionaries())
        return self.finish(extractor, fitter, fitter.calibration)

    def validate(self, extractor: Extractor) -> tuple[Extractor, HeadFitter]:
        """Supervision shows the atoms every label, so all validation comes before it."""
        with one_blas_thread():
            if self._plan.chooses_windows:
                extractor, fitter = self._choose_windows(extractor)
                if len(fitter.folds) == len(self.inputs):
                    return extractor, fitter
            kind = RidgeFitter if extractor.shape.is_series else SvmFitter
            with self.coding(extractor, self.inputs) as features:
                return extractor, kind(features, self.labels, self.seed)

    def finish(self, extractor: Extractor, fitter: HeadFitter, calibration: Calibration) -> Trained:
        with one_blas_thread():
            losses, (sharpness, offsets, _) = [], calibration
            if self._plan.supervised:
                losses = self._supervise(extractor)
                with self.coding(extractor, self.inputs) as features:
                    fitter.renew(features)
            head = fitter.head().steadied()
            head = head._replace(bias=head.bias + offsets / sharpness)
            model = PooledModel(extractor, head, sharpness)
            return model, np.array(losses), atom_merits(model, fitter.class_means)

    @cached_property
    def _plan(self) -> Plan:
        return make_plan(self.inputs, self.settings)

    def learn_dictionaries(self) -> Extractor:
        """It looks at no label, so some may be −1."""
        plan, order = self._plan, self._generator(0).permutation(len(self.inputs))
        shape = Shape(*self.inputs.shape[1:])
        rows = order[: max(_VALUES_FOR_UNITS // shape.n_values, _FEWEST_FOR_DICTIONARIES)]
        units = measure_units(self.inputs, self.inputs[rows])
        rows = order[: max(_VALUES_FOR_DICTIONARIES // shape.n_values, _FEWEST_FOR_DICTIONARIES)]
        drawn = [prepare(units, block.of(self.inputs)) for block in blocks_of(self.inputs, rows)]

        def learn(slot: Slot) -> Dictionary:
            rng = self._generator(1, slot.scale.size, *slot.view)
            return learn_dictionary(drawn, *slot, plan.learning, rng)

        learned = in_threads(learn, plan.slots, self.n_jobs)
        dictionaries = list(self._bar(learned, "dictionaries", len(plan.slots)))
        return Extractor(units, dictionaries, plan.pooling_names)

    def _choose_windows(self, extractor: Extractor) -> tuple[Extractor, HeadFitter]:
        """The fitter may have seen only some of the samples."""
        n_rows = max(_SAMPLES_FOR_WINDOWS, 3 * self.labels.n_classes)
        rows = np.sort(stratified_order(self.labels.y, self.seed)[:n_rows])
        labels, is_subsample = self.labels.take(rows), len(rows) < len(self.inputs)
        with self.coding(extractor, self.inputs[rows]) as features:
            count, fitter = choose_windows(features, labels, self.seed, is_subsample)
        return extractor.with_windows(count), fitter

    def _supervise(self, extractor: Extractor) -> list[float]:
        if not extractor.shape.is_series:  # a linear classifier gains nothing from fine windows
            extractor = extractor.with_windows(min(*extractor.window_counts, COARSE_WINDOWS))
        features = Features(extractor, self.inputs, self.n_jobs, on_progress=lambda _: None)
        n_steps = self.settings.max_iter or usual_steps(features)
        steps = supervise(features, self.labels, n_steps, self._generator(2))
        return list(self._bar(steps, "supervising", n_steps))

    @contextmanager
    def coding(self, extractor: Extractor, inputs: np.ndarray) -> Iterator[Features]:
        with self._bar(None, "coding", len(inputs)) as bar:
            yield Features(extractor, inputs, self.n_jobs, bar.update)

    def _generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def _bar(self, steps: Iterable | None, stage: str, total: int) -> Any:
        return tqdm(steps, stage, total, disable=not self.verbose)
