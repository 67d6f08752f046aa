"""From one dictionary's codes to features, and from the features back to the kernel's sums.

A feature is NaN if gaps leave nothing to measure it on.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import ClassVar

import numpy as np
from scipy import fft

from sdlrepro.coding import compiler
from sdlrepro.pooled import kernel
from sdlrepro.pooled.dictionaries import Dictionary, joint_job
from sdlrepro.pooled.geometry import MAX_WINDOWS, Grid, Tiling
from sdlrepro.pooled.kernel import Sums
from sdlrepro.pooled.levels import Batch
from sdlrepro.pooled.spectrograms import in_bands
from sdlrepro.pooled.views import Signal

_MEAN_WEIGHT = 0.03  # of a patch's mean beside its code: about that of a few atoms
_ROOT_OFFSET = 1e-5  # keeps the square root's slope finite
_LEAST_ENERGY = 0.02  # for each window; features much weaker than this are not scaled up
_LEAST_KNOWN = 0.01  # of a window's weight
_SHARES = np.linspace(0, 1, 9)  # of the quantiles
_MOST_VALUES = 2**14  # that a linear head sees of a sample


class Coding:
    """The work of a team of dictionaries on one batch: as much as their poolings need.

    Each input has a row for each dictionary. The first `dictionary` has the shape of them all.
    """

    def __init__(
        self, team: list[Dictionary], batch: Batch, grid: Grid, poolings: list["Pooling"]
    ) -> None:
        self.team, self.dictionary, self.batch, self.grid = team, team[0], batch, grid
        tilings = {x: x.tiling(team[0]) for x in poolings if isinstance(x, MeanCodes)}
        # Each one's columns of `Sums.by_window`.
        self.windows = dict(zip(tilings, slices(x.size for x in tilings.values()), strict=True))
        if (kinds := set(map(type, poolings))) <= {Level, Values, Outline, Modulation}:
            return
        self.job = joint_job(team, batch, grid, tuple(tilings.values()))
        if Peaks in kinds:
            self.job = self.job._replace(cells=grid.cells, kappa=0.0)
            self.sums = kernel.find_peaks(self.job, math.prod(team[0].shape.cells))
        else:
            self.sums = kernel.sum_codes(self.job, bool(kinds & {AtomStatistic, Quantiles}))

    @cached_property
    def has_gaps(self) -> bool:
        return not self.job.known.all()


class Pooling:
    """Its features are ordered by atom, and then by window or cell."""

    has_atoms: ClassVar[bool] = True
    n_dictionaries: ClassVar[int | None] = None  # how many of its bank's it needs, if not all
    is_linear: bool = False  # whether a head must leave the features straight, to extrapolate
    damping: float = 0.25  # of the features' mean spread, is added to each's own before scaling
    n_windows: int = 1  # along each axis

    def size(self, dictionary: Dictionary) -> int:
        return len(dictionary.atoms) * self.size_for_atom(dictionary)

    def size_for_atom(self, dictionary: Dictionary) -> int:
        return int(self.has_atoms)

    def features(self, coding: Coding) -> np.ndarray:
        """In any shape that has the order of input, dictionary and feature."""
        raise NotImplementedError

    def trace_back(self, coding: Coding, by_features: np.ndarray, slopes: Sums) -> None:
        """From ∂L/∂features, add ∂L/∂sums to `slopes`, if supervision can move them."""

    def share_out(self, coding: Coding, credits: np.ndarray, slopes: Sums) -> None:
        """Add the slopes that share each feature's credit among its patches, in proportion."""

    def locate(self, coding: Coding, added: np.ndarray) -> np.ndarray:
        """If `is_linear`: maps (n, rows, columns, channels) of what the features (n, m) add."""
        raise NotImplementedError


@dataclass(frozen=True)
class MeanCodes(Pooling):
    """The roots of the mean code and patch mean under each window, scaled to about unit norm."""

    n_windows: int
    n_bands: int = 0  # windows along the frequencies, if they are not as many as along time
    by_progress: bool = False

    def tiling(self, dictionary: Dictionary) -> Tiling:
        down = 1 if dictionary.shape.is_series else self.n_bands or self.n_windows
        return Tiling(down, self.n_windows, self.by_progress)

    def size(self, dictionary: Dictionary) -> int:
        n_maps = len(dictionary.atoms) + 2 * dictionary.view.n_channels
        return n_maps * self.size_for_atom(dictionary)

    def size_for_atom(self, dictionary: Dictionary) -> int:
        return self.tiling(dictionary).size

    def features(self, coding: Coding) -> np.ndarray:
        weights, features, _ = self._roots(coding)
        return np.where(weights, features, np.nan) if coding.has_gaps else features

    def trace_back(self, coding: Coding, by_features: np.ndarray, slopes: Sums) -> None:
        weights, features, norms = self._roots(coding)
        by_features = by_features.reshape(features.shape)
        along = np.sum(by_features * features, axis=(1, 2), keepdims=True)
        by_roots = (by_features - features * along) / norms
        by_means = by_roots / (2 * (features * norms + math.sqrt(_ROOT_OFFSET)))
        by_means[:, len(coding.dictionary.atoms) :] *= _MEAN_WEIGHT
        slopes.by_window[..., coding.windows[self]] += weights * by_means

    def share_out(self, coding: Coding, credits: np.ndarray, slopes: Sums) -> None:
        columns = coding.windows[self]
        slopes.by_window[..., columns] += _per_unit(credits, coding.sums.by_window[..., columns])

    def _roots(self, coding: Coding) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights that turn sums into means, the features, and what those were divided by."""
        job, sums, columns = coding.job, coding.sums.by_window, coding.windows[self]
        weights = np.ones((1, 1, columns.stop - columns.start), sums.dtype)
        if coding.has_gaps:
            known = job.known.reshape(len(job.windows), -1, job.known.shape[1]).astype(sums.dtype)
            shares = (known @ job.windows[..., columns]).reshape(len(sums), 1, -1)
            weights = (shares > _LEAST_KNOWN) / np.maximum(shares, _LEAST_KNOWN)
        features, norms = _unit_roots(sums, columns.start, weights, job.atoms.shape[1])
        return weights, features, norms


@dataclass(frozen=True)
class AtomStatistic(Pooling):
    """One number for each atom, wherever it matched: a maximum, or a mean over the patches."""

    row: int  # of `Sums.by_atom`
    is_mean: bool = False
    is_rooted: bool = False

    def features(self, coding: Coding) -> np.ndarray:
        values = coding.sums.by_atom[:, self.row] * self._weights(coding)
        if coding.has_gaps:
            values[~coding.job.known.any(axis=1)] = np.nan
        if self.is_rooted:
            return np.sqrt(values + _ROOT_OFFSET) - math.sqrt(_ROOT_OFFSET)
        return values

    def trace_back(self, coding: Coding, by_features: np.ndarray, slopes: Sums) -> None:
        weights = self._weights(coding)
        if self.is_rooted:
            values = coding.sums.by_atom[:, self.row] * weights
            by_features = by_features / (2 * np.sqrt(values + _ROOT_OFFSET))
        slopes.by_atom[:, self.row] += weights * by_features

    def share_out(self, coding: Coding, credits: np.ndarray, slopes: Sums) -> None:
        slopes.by_atom[:, self.row] += _per_unit(credits, coding.sums.by_atom[:, self.row])

    def _weights(self, coding: Coding) -> np.ndarray | float:
        if not (self.is_mean and coding.has_gaps):
            return 1 / len(coding.grid) if self.is_mean else 1.0
        counts = np.count_nonzero(coding.job.known, axis=1, keepdims=True)
        return 1 / np.maximum(counts, 1).astype(coding.sums.by_atom.dtype)


@dataclass(frozen=True)
class Peaks(Pooling):
    """Each atom's largest correlation, in each cell or in all. It needs no lasso."""

    by_cell: bool

    def size_for_atom(self, dictionary: Dictionary) -> int:
        return math.prod(dictionary.shape.cells) if self.by_cell else 1

    def features(self, coding: Coding) -> np.ndarray:
        peaks = coding.sums.by_atom
        return peaks.mT.reshape(len(peaks), -1) if self.by_cell else peaks.max(axis=1)

    def share_out(self, coding: Coding, credits: np.ndarray, slopes: Sums) -> None:
        peaks = coding.sums.by_atom.mT
        if not self.by_cell:
            credits = credits[..., None] * (np.arange(peaks.shape[2]) == peaks.argmax(2)[..., None])
        slopes.by_atom[:] += _per_unit(credits, peaks).mT


@dataclass(frozen=True)
class Quantiles(Pooling):
    """Of the means and norms that preparing the patches takes away."""

    parts: tuple[int, ...]  # into how many a series is cut, in turn
    keeps_level: bool = False  # or else they are relative to the sample's own
    is_linear: bool = False
    has_atoms = False

    def size(self, dictionary: Dictionary) -> int:
        return (dictionary.view.n_channels + 1) * sum(self.parts) * len(_SHARES)

    def features(self, coding: Coding) -> np.ndarray:
        found, batch = [], coding.batch
        for _, ordered, ranks in self._parts(coding):
            ordered.sort()  # NaN comes last
            is_shared = ranks.ndim == 1
            own = ordered.take(ranks, 3) if is_shared else np.take_along_axis(ordered, ranks, 3)
            if self.keeps_level:
                by_view = own.reshape(len(batch.values), len(coding.team), *own.shape[1:])
                by_view *= batch.scales.clip(max=1e6)[..., None]
                for index, view in enumerate(each.view for each in coding.team):
                    if view.signal == Signal.VALUES:
                        by_view[:, index, :-1] += batch.centres[:, 0, 0, view.channels, None, None]
            found.append(own.reshape(len(own), -1))
        return np.concatenate(found, axis=1)

    def locate(self, coding: Coding, added: np.ndarray) -> np.ndarray:
        """A quantile is one patch's value. A norm counts for the view's first channel."""
        grid, view, n = coding.grid, coding.dictionary.view, len(added)
        n_channels = coding.batch.values.shape[3]
        channels = np.r_[view.first : view.stop, view.first][:, None, None]
        by_patch = np.zeros((n, n_channels, len(grid)))
        for starts, values, ranks in self._parts(coding):
            ranks = np.broadcast_to(ranks, (*values.shape[:3], len(_SHARES)))
            places = starts + np.take_along_axis(values.argsort(), ranks, 3)
            own, added = np.hsplit(added, [places[0].size])
            where = np.arange(n)[:, None, None, None], channels, places
            np.add.at(by_patch, where, own.reshape(places.shape))
        maps = grid.spread(by_patch.reshape(-1, len(grid)))
        return np.moveaxis(maps.reshape(n, n_channels, *grid.sides), 1, 3)

    def _parts(self, coding: Coding) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The parts' starts, their values (n, channels + 1, n_parts, length), and ranks to take."""
        known, values = coding.job.known, coding.sums.by_patch
        if coding.has_gaps:
            values = np.where(known[:, None], values, np.nan)
        for n_parts in self.parts:
            places, ranks = _cut(known.shape[1], n_parts)
            if coding.has_gaps:
                counts = known[:, places].sum(axis=2)[:, None, :, None]
                ranks = np.rint((counts - 1) * _SHARES).astype(int)
            yield places[:, :1], values.take(places, 2), ranks


class Level(Pooling):
    """Each channel's mean and the logarithm of its spread, before the sample was levelled."""

    has_atoms = False

    def size(self, dictionary: Dictionary) -> int:
        return 2 * (dictionary.view.stop - dictionary.view.first)

    def features(self, coding: Coding) -> np.ndarray:
        levels = coding.batch.levels
        return np.hstack([own for each in coding.team for own in levels[..., each.view.channels]])


@dataclass(frozen=True)
class Values(Pooling):
    """The sample's own standard scores, stretched to the usual size, or averaged if it is large."""

    has_atoms, n_dictionaries, is_linear = False, 1, True
    damping: float = Pooling.damping
    averaged: int = 1  # neighbours along each axis, at least

    def sides(self, dictionary: Dictionary) -> tuple[int, int, int]:
        height, width, n_channels = shape = dictionary.scale.shape
        step = math.ceil((shape.n_values / _MOST_VALUES) ** (1 if shape.is_series else 0.5))
        step = max(step, self.averaged)
        return -(-height // step), -(-width // step), n_channels

    def size(self, dictionary: Dictionary) -> int:
        return math.prod(self.sides(dictionary))

    def features(self, coding: Coding) -> np.ndarray:
        scores = coding.batch.centres + coding.batch.scales * coding.batch.values
        sums = rebinned(scores, self.sides(coding.dictionary)[:2]).reshape(len(scores), -1)
        return (sums * (sums.size / scores.size)).astype(np.float32)

    def locate(self, coding: Coding, added: np.ndarray) -> np.ndarray:
        return added.reshape(-1, *self.sides(coding.dictionary))


class Outline(Pooling):
    """The levelled series itself, stretched to the usual length, or averaged if that is long."""

    has_atoms, n_dictionaries = False, 1
    _MOST_STEPS = 64

    def size(self, dictionary: Dictionary) -> int:
        return min(dictionary.shape.width, self._MOST_STEPS) * dictionary.view.n_channels

    def features(self, coding: Coding) -> np.ndarray:
        values, n_steps = coding.batch.values, min(coding.dictionary.shape.width, self._MOST_STEPS)
        means = rebinned(values, (1, n_steps)) * (n_steps / values.shape[2])
        return means.reshape(len(values), -1).astype(np.float32)


class Modulation(Pooling):
    """The spectrum of each band's envelope and of their sum: how often knocks or chirps repeat."""

    has_atoms = False
    _N_BINS, _CORNER, _FAINT = 56, 0.002, 1e-4

    def size(self, dictionary: Dictionary) -> int:
        return (dictionary.view.n_channels + 1) * self._N_BINS

    def features(self, coding: Coding) -> np.ndarray:
        powers = coding.dictionary.view.powers(coding.batch)
        envelopes = np.sqrt(np.sqrt(np.hstack([powers, powers.sum(axis=1, keepdims=True)])))
        means, n_frames = envelopes.mean(axis=2, keepdims=True), envelopes.shape[2]
        size = 2 ** math.ceil(math.log2(max(n_frames, 2 / self._CORNER)))
        spectra = fft.rfft((envelopes - means) / (means + 0.01 * means[:, -1:]), size)
        binned = in_bands(spectra, size, self._N_BINS, self._CORNER) / n_frames
        return np.log(binned + self._FAINT).reshape(len(binned), -1)


# By the names that model files use.
POOLINGS: dict[str, Pooling] = {
    **{f"mean {count}": MeanCodes(count) for count in range(1, MAX_WINDOWS + 1)},
    "mean 4 by progress": MeanCodes(4, by_progress=True),
    "mean 8×1": MeanCodes(1, 8),
    "mean 8×3": MeanCodes(3, 8, by_progress=True),
    "mean 2×8": MeanCodes(8, 2, by_progress=True),
    "largest": AtomStatistic(kernel.LARGEST),
    "loudness": AtomStatistic(kernel.LOUDNESS, is_mean=True, is_rooted=True),
    "closest": AtomStatistic(kernel.CLOSEST),
    "loudest": AtomStatistic(kernel.LOUDEST, is_rooted=True),
    "frequency": AtomStatistic(kernel.FREQUENCY, is_mean=True),
    "peaks": Peaks(by_cell=False),
    "peaks by cell": Peaks(by_cell=True),
    "quantiles": Quantiles((1,)),
    "quantiles by parts": Quantiles((1, 3)),
    "quantiles with level": Quantiles((1,), keeps_level=True),
    "quantiles by parts with level": Quantiles((1, 3), keeps_level=True),
    "linear quantiles": Quantiles((1, 3), keeps_level=True, is_linear=True),
    "level": Level(),
    "outline": Outline(),
    "modulation": Modulation(),
    "values": Values(),
    "unscaled values": Values(damping=100),
    "smooth values": Values(damping=100, averaged=4),
}


def slices(sizes: Iterable[int]) -> list[slice]:
    """One after another."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def rebinned(maps: np.ndarray, sides: tuple[int, ...]) -> np.ndarray:
    """Maps (n, height, width, …) on other sides. Each new cell has the sum of what it covers."""
    for axis, (old, new) in enumerate(zip(maps.shape[1:], sides, strict=False), start=1):
        if old != new:
            sums = np.cumulative_sum(maps, axis=axis, include_initial=True).swapaxes(axis, -1)
            ends = np.arange(new + 1) * (old / new)
            below = np.minimum(ends.astype(int), old - 1)
            at_ends = sums[..., below] + (ends - below) * maps.swapaxes(axis, -1)[..., below]
            maps = np.diff(at_ends).swapaxes(axis, -1)
    return maps


def _per_unit(credits: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.divide(credits.reshape(sums.shape), sums, out=np.zeros(sums.shape), where=sums > 0)


@lru_cache(64)
def _cut(n_patches: int, n_parts: int) -> tuple[np.ndarray, np.ndarray]:
    """The places (n_parts, length) of parts that may overlap by a patch, and ranks in a part."""
    length = -(-n_patches // n_parts)
    starts = np.arange(n_parts)[:, None] * (n_patches - length) // max(n_parts - 1, 1)
    return starts + np.arange(length), np.rint((length - 1) * _SHARES).astype(int)


@compiler.kernel
def _unit_roots(
    sums: np.ndarray, first: int, weights: np.ndarray, n_atoms: int
) -> tuple[np.ndarray, np.ndarray]:
    """`MeanCodes` of the windows from `first` on, with weights (n or 1, 1, n_windows)."""
    (n, n_maps, _), n_windows, real = sums.shape, weights.shape[2], sums.dtype.type
    roots, norms = np.empty((n, n_maps * n_windows), sums.dtype), np.empty((n, 1, 1), sums.dtype)
    for index in range(n):
        own, by_map, energy = roots[index], sums[index], real(_LEAST_ENERGY * n_windows)
        for window, weight in enumerate(weights[min(index, len(weights) - 1), 0]):
            for row in range(n_maps):
                value = by_map[row, np.uintp(first + window)]
                own[np.uintp(row * n_windows + window)] = weight * value
        for place in range(n_atoms * n_windows, len(own)):
            own[place] *= real(_MEAN_WEIGHT)
        for place in range(len(own)):
            own[place] = np.sqrt(own[place] + real(_ROOT_OFFSET)) - np.sqrt(real(_ROOT_OFFSET))
            energy += own[place] * own[place]
        norms[index, 0, 0] = np.sqrt(energy)
        own *= real(1) / np.sqrt(energy)
    return roots.reshape(n, n_maps, n_windows), norms
