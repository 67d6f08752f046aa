"""From one dictionary's sums to features, and from the features' slopes back to the sums'.

A feature is NaN if gaps leave nothing to measure it on.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdlrepro.pooled import kernel
from sdlrepro.pooled.geometry import MAX_WINDOWS, Shape
from sdlrepro.pooled.kernel import Job, Sums

_LEVEL_WEIGHT = 0.03  # of a patch's mean beside its code: about that of a few atoms
_ROOT_OFFSET = 1e-5  # keeps the square root's slope finite
_LEAST_ENERGY = 0.02  # for each window; features much weaker than this are not scaled up
_LEAST_KNOWN = 0.01  # of a window's weight


class Summed(NamedTuple):
    job: Job
    sums: Sums
    columns: dict[int, slice]  # of `by_window`, for each number of windows along an axis


@dataclass(frozen=True)
class MeanCodes:
    """The roots of the mean code and level under each window, scaled to about unit norm."""

    n_windows: int  # along each axis

    def size(self, shape: Shape, n_atoms: int) -> int:
        return (n_atoms + 2 * shape.n_channels) * shape.count_windows(self.n_windows)

    def features(self, summed: Summed) -> np.ndarray:
        weights, roots, norms = self._roots(summed)
        roots /= norms
        return (roots if weights.all() else np.where(weights, roots, np.nan)).reshape(
            len(roots), -1
        )

    def trace_back(self, summed: Summed, by_features: np.ndarray, slopes: Sums) -> None:
        weights, roots, norms = self._roots(summed)
        by_features = by_features.reshape(roots.shape)
        along = np.sum(by_features * roots, axis=(1, 2), keepdims=True)
        by_roots = (by_features - roots * along / norms**2) / norms
        by_means = by_roots / (2 * (roots + math.sqrt(_ROOT_OFFSET)))
        slopes.by_window[..., summed.columns[self.n_windows]] += weights * by_means

    def share_out(self, summed: Summed, credits: np.ndarray, slopes: Sums) -> None:
        columns = summed.columns[self.n_windows]
        sums = summed.sums.by_window[..., columns]
        slopes.by_window[..., columns] += _for_each_unit(credits.reshape(sums.shape), sums)

    def _roots(self, summed: Summed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights that turn sums into means, the means' roots, and each sample's norm."""
        job, columns = summed.job, summed.columns[self.n_windows]
        sums = summed.sums.by_window[..., columns].copy()
        weights = np.ones(sums.shape[1:], sums.dtype)
        weights[len(job.atoms) :] = _LEVEL_WEIGHT
        if not job.known.all():
            shares = np.einsum("np,pw->nw", job.known, job.windows[:, columns])[:, None]
            weights = weights * (shares > _LEAST_KNOWN) / np.maximum(shares, _LEAST_KNOWN)
        sums *= weights
        roots = _to_roots(sums)
        flat = roots.reshape(len(roots), -1)
        energies = np.vecdot(flat, flat) + _LEAST_ENERGY * sums.shape[2]
        return weights, roots, np.sqrt(energies)[:, None, None]


@dataclass(frozen=True)
class AtomStatistic:
    """One number for each atom, wherever it matched: a maximum, or a mean over the patches."""

    row: int  # of `Sums.by_atom`
    is_mean: bool = False
    is_rooted: bool = False

    def size(self, shape: Shape, n_atoms: int) -> int:
        return n_atoms

    def features(self, summed: Summed) -> np.ndarray:
        values = summed.sums.by_atom[:, self.row] * self._weights(summed)
        values[~summed.job.known.any(axis=1)] = np.nan
        return _to_roots(values) if self.is_rooted else values

    def trace_back(self, summed: Summed, by_features: np.ndarray, slopes: Sums) -> None:
        weights = self._weights(summed)
        if self.is_rooted:
            values = summed.sums.by_atom[:, self.row] * weights
            by_features = by_features / (2 * np.sqrt(values + _ROOT_OFFSET))
        slopes.by_atom[:, self.row] += weights * by_features

    def share_out(self, summed: Summed, credits: np.ndarray, slopes: Sums) -> None:
        slopes.by_atom[:, self.row] += _for_each_unit(credits, summed.sums.by_atom[:, self.row])

    def _weights(self, summed: Summed) -> np.ndarray | float:
        if not self.is_mean:
            return 1.0
        counts = np.count_nonzero(summed.job.known, axis=1, keepdims=True)
        return 1 / np.maximum(counts, 1).astype(summed.sums.by_atom.dtype)


@dataclass(frozen=True)
class Quantiles:
    """Of the means and norms that preparing the patches takes away. No atom has a part in them."""

    cuts: tuple[tuple[int, int], ...]  # into how many parts a series is cut, and their quantiles

    def size(self, shape: Shape, n_atoms: int) -> int:
        return (shape.n_channels + 1) * sum(map(math.prod, self.cuts))

    def features(self, summed: Summed) -> np.ndarray:
        known, values, found = summed.job.known, summed.sums.by_patch, []
        if has_gaps := not known.all():
            values = np.where(known[:, None], values, np.nan)
        for n_parts, n_quantiles in self.cuts:
            length = -(-known.shape[1] // n_parts)  # of a part; they may overlap by a patch
            starts = np.arange(n_parts) * (known.shape[1] - length) // max(n_parts - 1, 1)
            places, levels = starts[:, None] + np.arange(length), np.linspace(0, 1, n_quantiles)
            ordered = values.take(places, axis=2)
            ordered.sort()  # NaN comes last
            if has_gaps:
                last = known[:, places].sum(axis=2)[:, None, :, None] - 1
                found.append(np.take_along_axis(ordered, np.rint(last * levels).astype(int), 3))
            else:
                found.append(ordered.take(np.rint((length - 1) * levels).astype(int), axis=3))
        return np.hstack([part.reshape(len(known), -1) for part in found])

    def trace_back(self, summed: Summed, by_features: np.ndarray, slopes: Sums) -> None:
        pass

    share_out = trace_back


Pooling = MeanCodes | AtomStatistic | Quantiles

# By the names that model files use.
POOLINGS: dict[str, Pooling] = {
    **{f"mean {count}": MeanCodes(count) for count in range(1, MAX_WINDOWS + 1)},
    "largest": AtomStatistic(kernel.LARGEST),
    "loudness": AtomStatistic(kernel.LOUDNESS, is_mean=True, is_rooted=True),
    "closest": AtomStatistic(kernel.CLOSEST),
    "loudest": AtomStatistic(kernel.LOUDEST, is_rooted=True),
    "frequency": AtomStatistic(kernel.FREQUENCY, is_mean=True),
    "quantiles": Quantiles(((1, 9),)),
    "quantiles by parts": Quantiles(((1, 9), (3, 9))),
}


def _for_each_unit(credits: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.divide(credits, sums, out=np.zeros(sums.shape), where=sums > 0)


def _to_roots(values: np.ndarray) -> np.ndarray:
    """In place."""
    values += _ROOT_OFFSET
    np.sqrt(values, out=values)
    values -= math.sqrt(_ROOT_OFFSET)
    return values
