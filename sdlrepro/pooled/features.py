"""From inputs to features through every dictionary and every pooling, and the way back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sklearn.utils import gen_batches

from sdlrepro._base.threads import in_threads
from sdlrepro.data.collection import series_lengths
from sdlrepro.data.units import Units
from sdlrepro.pooled.dictionaries import Dictionary
from sdlrepro.pooled.geometry import Grid, Shape
from sdlrepro.pooled.kernel import Sums, sum_codes, trace_back
from sdlrepro.pooled.pooling import POOLINGS, MeanCodes, Pooling, Summed
from sdlrepro.pooled.views import Bridged, bridge

Result = TypeVar("Result")


class Block(NamedTuple):
    """Some inputs of one width, which are worked on together."""

    rows: np.ndarray
    width: int

    def of(self, inputs: np.ndarray) -> np.ndarray:
        return inputs[self.rows, :, : self.width]


def blocks_of(inputs: np.ndarray, rows: np.ndarray | None = None, most: int = 256) -> list[Block]:
    """Inputs (n, height, width, channels), or some rows of them. No block has a series' padding."""
    shape, rows = Shape(*inputs.shape[1:]), np.arange(len(inputs)) if rows is None else rows
    widths = np.full(len(rows), shape.width)
    if shape.is_series:
        for place in np.flatnonzero(np.isnan(inputs[rows, 0, -1]).all(axis=1)):
            [widths[place]] = series_lengths(inputs[rows[place]])
    blocks = []
    for width in np.unique(widths).tolist():
        own, size = rows[widths == width], min(shape._replace(width=width).block_size, most)
        blocks += [Block(own[first : first + size], width) for first in range(0, len(own), size)]
    return blocks


class Traced(NamedTuple):
    """One dictionary's part in a loss L."""

    dictionary: Dictionary
    grid: Grid
    by_atoms: np.ndarray  # ∂L/∂atoms
    shares: np.ndarray  # as `kernel.trace_back` gives them


@dataclass(frozen=True)
class Extractor:
    """Its methods take the inputs of one block. No sample's result depends on another."""

    units: Units
    dictionaries: list[Dictionary]
    pooling_names: tuple[str, ...]

    @property
    def shape(self) -> Shape:
        return self.dictionaries[0].scale.shape

    @property
    def poolings(self) -> list[Pooling]:
        return [POOLINGS[name] for name in self.pooling_names]

    @property
    def window_counts(self) -> tuple[int, ...]:
        return tuple(each.n_windows for each in self.poolings if isinstance(each, MeanCodes))

    @property
    def n_features(self) -> int:
        return self._places[-1][-1].stop

    def with_windows(self, *counts: int) -> "Extractor":
        """The same dictionaries, with only the mean codes under these numbers of windows."""
        return replace(self, pooling_names=tuple(f"mean {count}" for count in counts))

    def columns_of(self, pooling_name: str) -> slice:
        """A pooling's features lie together."""
        own = self._places[self.pooling_names.index(pooling_name)]
        return slice(own[0].start, own[-1].stop)

    def by_size(self) -> dict[int, list[Dictionary]]:
        """The dictionaries of a size lie together, and their atoms are numbered through."""
        return {size: list(own) for size, own in groupby(self.dictionaries, lambda d: d.scale.size)}

    def prepare(self, inputs: np.ndarray) -> Bridged:
        return prepare(self.units, inputs)

    def code(self, inputs: Bridged) -> Iterator[Summed]:
        """Each dictionary's sums, one after another."""
        counts = self.window_counts
        ends = pairwise(accumulate(map(self.shape.count_windows, counts), initial=0))
        columns = {count: slice(*own) for count, own in zip(counts, ends, strict=True)}
        for dictionary, grid in zip(self.dictionaries, self._grids(inputs), strict=True):
            job = dictionary.job(inputs, grid, counts)
            yield Summed(job, sum_codes(job, len(counts) < len(self.pooling_names)), columns)

    def features(self, inputs: Bridged, coded: list[Summed] | None = None) -> np.ndarray:
        """(n, n_features), ordered by pooling, dictionary, atom and window."""
        features = np.empty((len(inputs.values), self.n_features), inputs.values.dtype)
        for index, summed in enumerate(coded or self.code(inputs)):
            for pooling, places in zip(self.poolings, self._places, strict=True):
                features[:, places[index]] = pooling.features(summed)
        return features

    def trace_back(
        self, inputs: Bridged, coded: list[Summed], by_features: np.ndarray, by_atom: bool = False
    ) -> Iterator[Traced]:
        """From ∂L/∂features, for each dictionary in turn."""
        steps = [pooling.trace_back for pooling in self.poolings]
        return self._go_back(inputs, coded, by_features, steps, by_atom)

    def share_out(
        self, inputs: Bridged, coded: list[Summed], credits: np.ndarray, by_atom: bool
    ) -> Iterator[Traced]:
        """Share each feature's credit among the patches that made it, in proportion."""
        steps = [pooling.share_out for pooling in self.poolings]
        return self._go_back(inputs, coded, credits, steps, by_atom)

    def sum_by_atom(self, by_features: np.ndarray) -> list[np.ndarray]:
        """For each dictionary, the sum (n, k) over each atom's features."""
        sums = [np.zeros((len(by_features), len(each.atoms))) for each in self.dictionaries]
        for pooling, places in zip(self.poolings, self._places, strict=True):
            width = pooling.size(self.shape, 1) - pooling.size(self.shape, 0)  # for each atom
            for own, columns in zip(sums, places, strict=True):
                own += (
                    by_features[:, columns][:, : own.shape[1] * width]
                    .reshape(*own.shape, width)
                    .sum(2)
                )
        return sums

    def _go_back(
        self,
        inputs: Bridged,
        coded: list[Summed],
        by_features: np.ndarray,
        steps: Sequence[Callable[[Summed, np.ndarray, Sums], None]],
        by_atom: bool,
    ) -> Iterator[Traced]:
        for index, (summed, grid) in enumerate(zip(coded, self._grids(inputs), strict=True)):
            slopes = Sums(*map(np.zeros_like, summed.sums))
            for step, places in zip(steps, self._places, strict=True):
                step(summed, by_features[:, places[index]], slopes)
            traced = trace_back(summed.job, summed.sums, slopes, by_atom)
            yield Traced(self.dictionaries[index], grid, *traced)

    def _grids(self, inputs: Bridged) -> list[Grid]:
        scales = [dictionary.scale for dictionary in self.dictionaries]
        grids = {scale: scale.grid(inputs.values.shape[2]) for scale in dict.fromkeys(scales)}
        return [grids[scale] for scale in scales]

    @cached_property
    def _places(self) -> list[list[slice]]:
        """The features of each pooling and dictionary."""
        sizes = [p.size(d.shape, len(d.atoms)) for p in self.poolings for d in self.dictionaries]
        places = (slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
        return [[next(places) for _ in self.dictionaries] for _ in self.poolings]


class Features(NamedTuple):
    """The features of a training set, which are made when they are asked for."""

    extractor: Extractor
    inputs: np.ndarray
    n_jobs: int | None
    on_progress: Callable[[int], Any]  # is told how many more samples are done
    stored: np.ndarray | None = None  # (n, n_features), if they have all been made already

    def map(
        self, function: Callable[[np.ndarray], Result], rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Result]]:
        """For each block of these rows, its own rows, and the function of its features."""

        def compute(block: Block) -> tuple[np.ndarray, Result]:
            if self.stored is not None:
                return block.rows, function(self.stored[block.rows])
            prepared = self.extractor.prepare(block.of(self.inputs))
            return block.rows, function(self.extractor.features(prepared))

        for own, result in in_threads(compute, blocks_of(self.inputs, rows), self.n_jobs):
            self.on_progress(len(own) * (self.stored is None))
            yield own, result

    def of(self, rows: np.ndarray) -> np.ndarray:
        features = np.empty((len(rows), self.extractor.n_features), np.float32)
        places = np.empty(len(self.inputs), dtype=int)
        places[rows] = np.arange(len(rows))
        for own, part in self.map(np.asarray, rows):
            features[places[own]] = part
        return features

    def gather(
        self,
        function: Callable[[np.ndarray], Sequence[np.ndarray]],
        rows: np.ndarray,
        known: np.ndarray,
    ) -> list[np.ndarray]:
        """The float32 arrays (n, …) that a function makes of all features, a block at a time.

        The features of `rows` are `known` already.
        """
        n = len(self.inputs)
        wholes = [np.empty((n, *part.shape[1:]), np.float32) for part in function(known[:1])]
        begun = ((rows[own], function(known[own])) for own in gen_batches(len(rows), 100))
        for own, parts in chain(begun, self.map(function, np.setdiff1d(np.arange(n), rows))):
            for whole, part in zip(wholes, parts, strict=True):
                whole[own] = part
        return wholes


def class_means(features: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(n_classes, n_features). A feature that no sample of a class has is NaN."""
    owns = (features[y == label] for label in range(y.max() + 1))
    with np.errstate(invalid="ignore"):
        return np.array([np.nansum(own, axis=0) / np.sum(own == own, axis=0) for own in owns])


def fill_with_means(features: np.ndarray) -> np.ndarray:
    """Replace NaN by its column's mean, in place, and return the means."""
    is_known = ~np.isnan(features)
    means = features.sum(axis=0, where=is_known, dtype=float) / is_known.sum(axis=0).clip(1)
    np.copyto(features, means, where=~is_known)
    return means


def prepare(units: Units, inputs: np.ndarray) -> Bridged:
    return bridge(units.standardise(inputs))
