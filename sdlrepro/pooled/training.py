"""Training the shift-invariant model: dictionaries, windows, supervision, and the head."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Annotated, Any

import numpy as np
import pydantic
from tqdm import tqdm

from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro._base.values import Count, Flag, distinct, number, one_or_more, whole
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.features import Extractor, PatchCoder, learn_coder, measure_units
from sdlrepro.pooled.head import Axes, Head, assemble, find_axes
from sdlrepro.pooled.model import PooledModel
from sdlrepro.pooled.scales import (
    MAX_WINDOWS,
    Scale,
    Shape,
    plan_scales,
    usual_sizes,
    usual_windows,
)
from sdlrepro.pooled.supervision import Fold, doubtful, supervise, usual_steps
from sdlrepro.pooled.svm import Design, solve_duals, weights_of
from sdlrepro.pooled.validation import Validation, deal, validate

MAX_COMPONENTS = 1024
_VALUES_FOR_DICTIONARIES = 2**22  # of the inputs from which patches are drawn
_FEWEST_FOR_DICTIONARIES = 16  # inputs
_SAMPLES_FOR_WINDOWS = 2000
_SAMPLES_FOR_AXES = 2000
_NEAR_TIE = 1.2


@pydantic.dataclasses.dataclass(frozen=True)
class PooledSettings:
    """The arguments of `ShiftInvariantClassifier` that shape the model, checked."""

    n_components: Annotated[int, whole(1, MAX_COMPONENTS)] = 96
    patch_sizes: Annotated[list[Annotated[int, whole(2)]], distinct(1, 16), one_or_more] | None = (
        None
    )
    n_windows: Annotated[int, whole(1, MAX_WINDOWS)] | None = None
    # Patches have at most unit norm, so from κ = 2 on every code is zero.
    kappa: Annotated[float, number("a number between 0 and 2", lambda x: 0 < x < 2)] = 0.3
    supervised: Flag = True
    max_iter: Count | None = None


@dataclass(frozen=True)
class Trainer:
    inputs: np.ndarray  # (n, height, width, channels)
    y: np.ndarray  # (n,) classes from 0
    weights: np.ndarray  # (n,) above 0
    settings: PooledSettings
    seed: int
    n_jobs: int | None
    verbose: bool

    def train(self) -> tuple[PooledModel, np.ndarray]:
        """The model, and the loss at each step of supervision."""
        with one_blas_thread():
            extractor = self._choose_windows(self._learn_dictionaries())
            axes, design = self._design(extractor, np.arange(len(self.y)))
            # Supervision shows the atoms every label, so all validation comes before it.
            found = self._validate(design, slice(None))
            losses = []
            if self.settings.supervised:
                unsure = doubtful(found.scores, self.y)
                folds = [
                    Fold(assemble(axes, weights_of(design, duals)), rows)
                    for fold, duals in enumerate(found.duals)
                    if len(rows := np.flatnonzero(unsure & (found.folds == fold)))
                ]
                samples = Samples(self.inputs, self.y, self.weights)
                n_steps = self.settings.max_iter or usual_steps(folds)
                problem = (folds, samples, n_steps, self._generator(2), self.n_jobs)
                losses = list(self._bar(supervise(extractor, *problem), "supervising", n_steps))
                del design
                axes, design = self._design(extractor, np.arange(len(self.y)))
            head = self._fit_head(axes, design, found.ridge)
        return PooledModel(extractor, head, found.sharpness), np.array(losses)

    def _learn_dictionaries(self) -> Extractor:
        shape, settings = Shape(*self.inputs.shape[1:]), self.settings
        units = measure_units(self.inputs)
        n_drawn = max(_VALUES_FOR_DICTIONARIES // shape.n_values, _FEWEST_FOR_DICTIONARIES)
        drawn = units.standardise(
            self.inputs[self._generator(0).permutation(len(self.y))[:n_drawn]]
        )

        def learn(scale: Scale) -> PatchCoder:
            rng = self._generator(1, scale.size)
            return learn_coder(drawn, scale, settings.n_components, settings.kappa, rng)

        scales = plan_scales(shape, settings.patch_sizes or usual_sizes(shape), len(self.y))
        coders = self._bar(in_threads(learn, scales, self.n_jobs), "dictionaries", len(scales))
        return Extractor(units, list(coders))

    def _choose_windows(self, extractor: Extractor) -> Extractor:
        if self.settings.n_windows:
            return extractor.with_windows(self.settings.n_windows)
        rows = deal(self.y, self._generator(0))[: max(_SAMPLES_FOR_WINDOWS, 3 * self._n_classes)]
        y, counts = self.y[rows], usual_windows(extractor.shape)

        @cache
        def tried(n_windows: int) -> Validation:
            return self._validate(self._design(extractor.with_windows(n_windows), rows)[1], rows)

        # Invariance is given up only for a clear gain: here, two standard errors in a sign test.
        wrong = tried(1).mistakes(y)
        if np.count_nonzero(wrong) > 4 and len(counts) > 1:
            # A subsample favours few windows, so near ties go to more.
            lowest = min(tried(n).loss for n in counts[1:])
            best = max(n for n in counts[1:] if tried(n).loss <= _NEAR_TIE * lowest)
            mended = wrong.astype(int) - tried(best).mistakes(y)
            if mended.sum() > 2 * np.sqrt(np.count_nonzero(mended)):
                return extractor.with_windows(best)
        return extractor

    def _design(self, extractor: Extractor, rows: np.ndarray) -> tuple[Axes, Design]:
        """The head's view of some samples. Most features exist for only one block at a time."""

        def features_of(block: np.ndarray) -> np.ndarray:
            return extractor.code(self.inputs[rows[block]]).features

        def blocks(places: np.ndarray) -> list[np.ndarray]:
            size = extractor.shape.block_size
            return [places[first : first + size] for first in range(0, len(places), size)]

        def view(block: np.ndarray) -> Design:
            return axes.design(features_of(block))

        first, rest = np.split(deal(self.y[rows], self._generator(3)), [_SAMPLES_FOR_AXES])
        places = [first, *blocks(rest)]
        with self._bar(None, "coding", len(rows)) as bar:
            features = []
            for part in in_threads(features_of, blocks(first), self.n_jobs):
                features.append(part)
                bar.update(len(part))
            axes = find_axes(stacked := np.vstack(features), len(rows))
            head_start = axes.design(stacked)
            design = Design(*(np.empty((len(rows), p.shape[1]), np.float32) for p in head_start))
            parts = chain([head_start], in_threads(view, places[1:], self.n_jobs))
            for block, (linear, squared) in zip(places, parts, strict=True):
                design.linear[block], design.squared[block] = linear, squared
                bar.update(0 if block is first else len(block))
        return axes, design

    def _validate(self, design: Design, rows: np.ndarray | slice) -> Validation:
        labels = (self.y[rows], self.weights[rows], self._n_classes)
        return validate(design.shortened(), *labels, self.seed, self.n_jobs)

    def _fit_head(self, axes: Axes, design: Design, ridge: float) -> Head:
        duals, rows = np.zeros((len(self.y), self._n_classes), np.float32), np.arange(len(self.y))
        ridges = ridge / self.weights
        solve_duals(design.shortened(), self.y, ridges, rows, duals, self._generator(4))
        head = assemble(axes, weights_of(design, duals))
        return Head(*(part.astype(np.float64) for part in head))

    @property
    def _n_classes(self) -> int:
        return int(self.y.max()) + 1

    def _generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def _bar(self, steps: Iterable | None, stage: str, total: int) -> Any:
        return tqdm(steps, stage, total, disable=not self.verbose)
