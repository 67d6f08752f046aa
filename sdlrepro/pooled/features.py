"""From inputs to pooled codes, with a dictionary for each size of patch, and the way back."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.dictionary import improve_dictionary, sample_atoms
from sdlrepro.pooled.kernel import pool_codes, trace_back
from sdlrepro.pooled.scales import Scale, Shape

_LEVEL_WEIGHT = 0.03  # of a patch's mean beside its code: about that of a few atoms
_ROOT_OFFSET = 1e-5  # keeps the square root's slope finite
_LEAST_ENERGY = 0.02  # for each window; features much weaker than this are not scaled up
_FLOOR = 0.3  # of the mean patch's energy; patches much fainter than this stay faint
_FLAT = 1e-10  # a patch's variance, below which it is only rounding
_FARTHEST = 1e6  # standard deviations; squares of more would strain float32
_N_PATCHES = 40_000  # to learn a dictionary from,
_N_VALUES = 2**24  # unless they are very large
_N_STEPS = 200


class Units(NamedTuple):
    """Each channel's mean and standard deviation in training."""

    centres: np.ndarray
    spreads: np.ndarray

    def standardise(self, inputs: np.ndarray) -> np.ndarray:
        """Rounding to float32 comes last, which gives the same numbers in any unit."""
        scores = (inputs.astype(np.float64) - self.centres) / self.spreads
        return scores.clip(-_FARTHEST, _FARTHEST).astype(np.float32)


def measure_units(inputs: np.ndarray) -> Units:
    """Of inputs (n, height, width, channels), a block at a time."""
    lowest, highest = (
        extreme(inputs, (0, 1, 2)).astype(np.float64) for extreme in (np.min, np.max)
    )
    varies = highest > lowest
    # In units of the range, squares cannot overflow. A constant channel's unit is its own size.
    spans = np.where(varies, highest - lowest, np.where(highest == 0, 1, abs(highest)))
    sums, size = np.zeros((2, len(spans))), Shape(*inputs.shape[1:]).block_size
    for first in range(0, len(inputs), size):
        values = (inputs[first : first + size].reshape(-1, len(spans)) - lowest) / spans
        sums += values.sum(axis=0), np.vecdot(values.T, values.T)
    mean, square = sums / (inputs.size / len(spans))
    return Units(lowest + spans * mean, spans * np.where(varies, np.sqrt(square - mean**2), 1))


@dataclass(frozen=True)
class PatchCoder:
    """One scale's dictionary. Its methods take samples as `Scale.lay_out` gives them."""

    scale: Scale
    atoms: np.ndarray  # (k, channels·rows·columns)
    kappa: float
    floor: float  # patches are divided by √(‖x‖² + floor)

    @property
    def n_features(self) -> int:
        return (len(self.atoms) + 2 * self.scale.shape.n_channels) * self.scale.n_pools

    def pool(self, samples: np.ndarray) -> np.ndarray:
        """The mean code in each window, (n_samples, n_features)."""
        pooled = pool_codes(samples, self.scale.patching, self.atoms, self.kappa, self.floor)
        pooled[:, len(self.atoms) :] *= _LEVEL_WEIGHT
        return pooled[..., : self.scale.n_pools].reshape(len(samples), -1)

    def normalise(self, pooled: np.ndarray) -> np.ndarray:
        """The features: square roots, scaled to about unit norm."""
        roots, norms = self._roots(pooled)
        return roots / norms

    def trace_back(
        self, samples: np.ndarray, pooled: np.ndarray, by_features: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From ∂L/∂features to ∂L/∂atoms, and to gᵀα for each patch, (n_samples, n_patches)."""
        roots, norms = self._roots(pooled)
        by_roots = (by_features - roots * np.vecdot(by_features, roots)[:, None] / norms**2) / norms
        slopes = by_roots / (2 * (roots + math.sqrt(_ROOT_OFFSET)))
        patching, n_pools = self.scale.patching, self.scale.n_pools
        slopes = slopes.reshape(len(samples), -1, n_pools)
        slopes[:, len(self.atoms) :] *= _LEVEL_WEIGHT
        by_pooled = np.pad(slopes, [(0, 0), (0, 0), (0, patching.windows.shape[1] - n_pools)])
        return trace_back(samples, patching, self.atoms, self.kappa, self.floor, by_pooled)

    def _roots(self, pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(pooled + _ROOT_OFFSET) - math.sqrt(_ROOT_OFFSET)
        energies = np.vecdot(roots, roots) + _LEAST_ENERGY * self.scale.n_pools
        return roots, np.sqrt(energies)[:, None]


def learn_coder(
    inputs: np.ndarray, scale: Scale, n_atoms: int, kappa: float, rng: np.random.Generator
) -> PatchCoder:
    """A reconstructive dictionary, Eq. (2) with α ≥ 0, from patches of standardised inputs."""
    samples, (corners, runs, run_length, _) = scale.lay_out(inputs), scale.patching
    total = len(samples) * len(corners)
    drawn = rng.choice(total, min(_N_PATCHES, _N_VALUES // (runs.size * run_length), total), False)
    owners, places = np.divmod(drawn, len(corners))
    runs_from = np.lib.stride_tricks.sliding_window_view(samples, run_length, axis=1)
    patches = runs_from[owners[:, None, None], corners[places, None, None] + runs]
    patches = (patches - patches.mean(axis=(2, 3), keepdims=True)).reshape(len(patches), -1)
    energies = np.vecdot(patches, patches)
    varied = energies[energies > _FLAT * patches.shape[1]]
    # A mean lets rare events stand out from noise. The cap keeps a glitch from drowning all else.
    floor = _FLOOR * float(varied.clip(0, np.quantile(varied, 0.99)).mean()) if len(varied) else 1.0
    patches /= np.sqrt(energies + floor)[:, None]
    patches = patches[np.vecdot(patches, patches) > (kappa / 2) ** 2]  # the others' code is zero
    if kappa > 1 and len(patches) < len(varied) / 100:
        warnings.warn(f"kappa={kappa:g} leaves nearly all codes zero. Try kappa=0.3.", stacklevel=2)
    atoms = sample_atoms(patches, n_atoms, rng)
    if len(patches):
        steps = improve_dictionary(atoms, patches, lambda X, D: lasso_codes(X, D, kappa, True), rng)
        for _ in range(min(_N_STEPS, 10 + len(patches) // 50)):
            next(steps)
    return PatchCoder(scale, atoms, kappa, floor)


class Coded(NamedTuple):
    """Some inputs on their way to features, with a part for each scale."""

    samples: list[np.ndarray]
    pooled: list[np.ndarray]
    features: np.ndarray  # (n_samples, n_features)


@dataclass(frozen=True)
class Extractor:
    units: Units
    coders: list[PatchCoder]

    @property
    def n_features(self) -> int:
        return sum(coder.n_features for coder in self.coders)

    @property
    def shape(self) -> Shape:
        return self.coders[0].scale.shape

    def with_windows(self, n_windows: int) -> Self:
        coders = [replace(c, scale=replace(c.scale, n_windows=n_windows)) for c in self.coders]
        return replace(self, coders=coders)

    def code(self, inputs: np.ndarray) -> Coded:
        """For inputs (n, height, width, channels). No sample's result depends on another."""
        standard = self.units.standardise(inputs)
        samples = [coder.scale.lay_out(standard) for coder in self.coders]
        pooled = list(map(PatchCoder.pool, self.coders, samples))
        return Coded(
            samples, pooled, np.hstack(list(map(PatchCoder.normalise, self.coders, pooled)))
        )

    def trace_back(
        self, coded: Coded, by_features: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`PatchCoder.trace_back` at each scale."""
        ends = np.cumsum([coder.n_features for coder in self.coders])
        parts = np.split(by_features, ends[:-1], axis=1)
        return map(PatchCoder.trace_back, self.coders, coded.samples, coded.pooled, parts)
