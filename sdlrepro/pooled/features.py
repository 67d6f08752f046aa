"""From inputs to features, through every view, dictionary and pooling, and the way back.

Inputs are (n, height, width, channels), and a series has height 1.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.utils import gen_batches

from sdlrepro._base.threads import in_threads
from sdlrepro.data.collection import series_lengths
from sdlrepro.pooled.dictionaries import Dictionary
from sdlrepro.pooled.geometry import Scale, Shape
from sdlrepro.pooled.kernel import Sums, trace_back
from sdlrepro.pooled.levels import Leveller
from sdlrepro.pooled.pooling import POOLINGS, Coding, Pooling, slices

Result = TypeVar("Result")

MAIN = "main"  # the bank that every recipe has
KEPT_VALUES = 2**26  # features that may be in memory at once
FRAMED_FACTOR = 4  # times as many steps are taken at once if they are only seen in frames


class Pool(NamedTuple):
    """The features that one pooling makes of all the dictionaries in one bank."""

    name: str
    bank: str = MAIN

    @property
    def pooling(self) -> Pooling:
        return POOLINGS[self.name]


Families = list[tuple[Pool, ...]]  # the pools of a family share a head
Pooled = dict[Pool, np.ndarray]  # each (n, the pool's size)


class Block(NamedTuple):
    """Some inputs of one width, which are worked on together."""

    rows: np.ndarray
    width: int

    def of(self, inputs: np.ndarray) -> np.ndarray:
        return inputs[self.rows, :, : self.width]


def blocks_of(
    inputs: np.ndarray, rows: np.ndarray | None = None, most: int = 256, grain: int = 1
) -> list[Block]:
    """Of all the inputs, or of some rows. No block has a series' padding.

    A series is cut to a multiple of the `grain`, so that sounds of any lengths form few blocks.
    """
    shape, rows = Shape(*inputs.shape[1:]), np.arange(len(inputs)) if rows is None else rows
    widths = np.full(len(rows), shape.width)
    if shape.is_series:
        for place in np.flatnonzero(np.isnan(inputs[rows, 0, -1]).all(axis=1)):
            [widths[place]] = series_lengths(inputs[rows[place]]).clip(1)
    blocks, widths = [], np.where(widths > grain, widths // grain * grain, widths)
    for width in np.unique(widths).tolist():
        size = min(shape._replace(width=-(-width // min(grain, FRAMED_FACTOR))).block_size, most)
        own = rows[widths == width]
        blocks += [Block(own[first : first + size], width) for first in range(0, len(own), size)]
    return blocks


@dataclass(frozen=True)
class Extractor:
    """Its methods take the inputs of one block. No sample's result depends on another."""

    shape: Shape  # of a usual input
    leveller: Leveller
    banks: dict[str, list[Dictionary]]  # the dictionaries of a bank share their poolings
    pools: tuple[Pool, ...]
    ranges: Pooled = field(default_factory=dict)  # as `Moments.range`, after training
    grain: int = 1  # as in `blocks_of`

    @property
    def dictionaries(self) -> list[Dictionary]:
        return list(chain(*self.banks.values()))

    @property
    def sizes(self) -> list[int]:
        """Of each dictionary's patches, in steps or pixels. Atoms of one size have one shape."""
        shapes, sizes = dict[int, tuple](), []
        for each in self.dictionaries:
            size = each.scale.size * each.view.framing.hop
            shape = (each.view.n_channels, *each.scale.taps) if each.view.is_spectral else ()
            while shapes.setdefault(size, shape) != shape:
                size += 1
            sizes.append(size)
        return sizes

    @property
    def n_features(self) -> int:
        return sum(map(self.size, self.pools))

    def size(self, pool: Pool) -> int:
        return self.columns(pool)[-1].stop

    def columns(self, pool: Pool) -> list[slice]:
        """Where each dictionary's features lie in a pool."""
        return slices(map(pool.pooling.size, self.banks[pool.bank][: pool.pooling.n_dictionaries]))

    def with_pools(self, pools: Iterable[Pool]) -> Self:
        """The same dictionaries, or those of them that these pools need."""
        own = tuple(dict.fromkeys(pools))
        return replace(self, pools=own, banks={each.bank: self.banks[each.bank] for each in own})

    def code(self, inputs: np.ndarray, in_teams: bool = False) -> Iterator[Coding]:
        """The way back needs each dictionary by itself."""
        batch, grid_of = self.leveller(inputs), cache(Scale.grid)
        for bank, dictionaries in self.banks.items():
            poolings = [pool.pooling for pool in self.pools if pool.bank == bank]
            for _, [*team] in groupby(dictionaries, attrgetter("form") if in_teams else id):
                grid = grid_of(team[0].scale, team[0].view.framing.count(inputs.shape[2]))
                yield Coding(team, batch, grid, poolings)

    def pool(self, codings: Iterable[Coding]) -> Pooled:
        parts: dict[Pool, list[np.ndarray]] = {pool: [] for pool in self.pools}
        bank_of = {id(each): bank for bank, own in self.banks.items() for each in own}
        for coding in codings:
            for pool, own in parts.items():
                is_wanted = len(own) != pool.pooling.n_dictionaries
                if is_wanted and pool.bank == bank_of[id(coding.dictionary)]:
                    own.append(pool.pooling.features(coding).reshape(len(coding.batch.values), -1))
        return {pool: np.concatenate(parts.pop(pool), axis=1) for pool in self.pools}

    def features(self, inputs: np.ndarray) -> Pooled:
        return self.pool(self.code(inputs, in_teams=True))

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        """(n, n_features) within their `ranges`. Where a gap hides one, it has its usual value."""
        parts = []
        for pool, own in self.features(inputs).items():
            usual, lowest, highest = self.ranges[pool]
            parts.append(np.where(np.isnan(own), usual, own.clip(lowest, highest)))
        return np.hstack(parts)

    def go_back(
        self, codings: list[Coding], slopes: Pooled, credits: Pooled, by_atom: bool = False
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each dictionary's `kernel.trace_back`. A pool has ∂L/∂features, or credits to share."""
        for coding, places in zip(codings, self.places(), strict=True):
            by_sums = Sums(*map(np.zeros_like, coding.sums))
            for pool, columns in places.items():
                if pool in slopes:
                    pool.pooling.trace_back(coding, slopes[pool][:, columns], by_sums)
                else:
                    pool.pooling.share_out(coding, credits[pool][:, columns], by_sums)
            yield trace_back(coding.job, coding.sums, by_sums, by_atom)

    def places(self) -> Iterator[dict[Pool, slice]]:
        """For each dictionary, where its features lie."""
        for bank, dictionaries in self.banks.items():
            columns = {pool: self.columns(pool) for pool in self.pools if pool.bank == bank}
            for index in range(len(dictionaries)):
                yield {pool: own[index] for pool, own in columns.items() if index < len(own)}


class Features(NamedTuple):
    """The features of a training set, which are made when they are asked for."""

    extractor: Extractor
    inputs: np.ndarray
    n_jobs: int | None
    on_progress: Callable[[int], Any] = int  # is told how many more samples are done
    stored: Pooled | None = None  # of all the samples, if they have been made already

    def with_pools(self, pools: Iterable[Pool]) -> Self:
        return self._replace(extractor=self.extractor.with_pools(pools))

    def kept(self, most_values: float = KEPT_VALUES) -> Self:
        """For several uses. They are stored if there is room."""
        if len(self.inputs) * self.extractor.n_features > most_values:
            return self
        return self._replace(stored=self.of(np.arange(len(self.inputs))))

    def map(
        self, function: Callable[[Pooled], Result], rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Result]]:
        """For each block of these rows, its own rows, and the function of its features."""

        def compute(block: Block) -> tuple[np.ndarray, Result]:
            if stored := self.stored:
                own = {pool: stored[pool][block.rows] for pool in self.extractor.pools}
                return block.rows, function(own)
            return block.rows, function(self.extractor.features(block.of(self.inputs)))

        blocks = blocks_of(self.inputs, rows, grain=self.extractor.grain)
        for own, result in in_threads(compute, blocks, self.n_jobs):
            self.on_progress(len(own) * (self.stored is None))
            yield own, result

    def of(self, rows: np.ndarray) -> Pooled:
        extractor, places = self.extractor, np.empty(len(self.inputs), dtype=int)
        pooled = {p: np.empty((len(rows), extractor.size(p)), np.float32) for p in extractor.pools}
        places[rows] = np.arange(len(rows))
        for own, part in self.map(dict, rows):
            for pool, whole in pooled.items():
                whole[places[own]] = part[pool]
        return pooled

    def gather(
        self, function: Callable[[Pooled], Sequence[np.ndarray]], rows: np.ndarray, known: Pooled
    ) -> list[np.ndarray]:
        """The float32 arrays (n, …) that a function makes of all features, a block at a time.

        The features of `rows` are `known` already.
        """
        n, first = len(self.inputs), function(take(known, slice(1)))
        wholes = [np.empty((n, *part.shape[1:]), np.float32) for part in first]
        pieces = gen_batches(len(rows), 100)
        begun = in_threads(lambda own: (rows[own], function(take(known, own))), pieces, self.n_jobs)
        for own, parts in chain(begun, self.map(function, np.setdiff1d(np.arange(n), rows))):
            for whole, part in zip(wholes, parts, strict=True):
                whole[own] = part
        return wholes


def take(pooled: Pooled, rows: slice) -> Pooled:
    return {pool: own[rows] for pool, own in pooled.items()}
