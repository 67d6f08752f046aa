"""A dictionary for one size of patch in one view, and how it learns to reconstruct."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.dictionary import improve_dictionary, sample_atoms
from sdlrepro.pooled.cutting import centred_patches
from sdlrepro.pooled.encoder import EXACT
from sdlrepro.pooled.geometry import Grid, Scale, Shape, Tiling
from sdlrepro.pooled.kernel import Job
from sdlrepro.pooled.levels import Batch
from sdlrepro.pooled.views import Signal, View, signals
from sdlrepro.pooled.whitening import NO_WHITENING, find_whitening, unwhiten, whiten

_FLAT = 1e-10  # a patch's variance, below which it is only rounding
_PATCHES_FOR_A_STEP, _FEWEST_STEPS = 200, 5  # the floor needs that many patches
_N_VALUES = 2**24  # in all patches together
_N_COMPARED = 9  # samples of a block


class Learning(NamedTuple):
    kappa: float
    floor_share: float  # of the mean patch's energy; patches much fainter than this stay faint
    n_steps: int
    whitens: bool = False
    has_both_signs: bool = False  # the second half of the atoms are the first half's negatives
    tolerance: float = EXACT  # of the encoder


class Slot(NamedTuple):
    """A dictionary that is yet to be learned."""

    scale: Scale
    view: View
    n_atoms: int
    learning: Learning


@dataclass(frozen=True)
class Dictionary:
    scale: Scale
    view: View
    atoms: np.ndarray  # (k, channels·rows·columns)
    kappa: float
    floor: float  # patches are divided by √(‖x‖² + floor)
    whitening: np.ndarray  # and then multiplied by this, unless it is empty
    tolerance: float = EXACT  # of the encoder

    @cached_property
    def shape(self) -> Shape:
        """Of a usual input, as this dictionary sees it."""
        return self.scale.shape._replace(n_channels=self.view.n_channels)

    @cached_property
    def form(self) -> Hashable:
        """Those of one form are coded and pooled together, which saves many small calls."""
        if self.whitening.size or self.view.is_spectral:  # its W or its windows are its own
            return self.scale, self.view
        return self.scale, self.view.framing, self.atoms.shape, self.kappa, self.tolerance

    def patterns(self, n_channels: int) -> np.ndarray:
        """The atoms (k, rows, columns, n_channels), with zeros in channels they do not see.

        In a spectral view, the rows are bands and the columns are frames.
        """
        atoms = unwhiten(self.atoms, self.whitening)
        own = np.moveaxis(atoms.reshape(len(atoms), -1, *self.scale.taps), 1, 3)
        if self.view.signal == Signal.SLOPES:  # the waveform that has these slopes
            own = np.cumsum(own, axis=2) - own * (0.5 - 0.5 / self.scale.spacing)
            own -= own.mean(axis=2, keepdims=True)
            own /= np.sqrt(np.sum(own**2, axis=(1, 2, 3), keepdims=True)).clip(1e-12)
        elif self.view.is_spectral:
            own = own.swapaxes(1, 3) if self.view.signal == Signal.BANDS else own
            own = own.repeat(self.view.stop - self.view.first, axis=3)
        others = (self.view.first, n_channels - self.view.stop)
        return np.pad(own, [(0, 0), (0, 0), (0, 0), others])


def joint_job(
    team: Sequence[Dictionary], batch: Batch, grid: Grid, tilings: tuple[Tiling, ...]
) -> Job:
    """For dictionaries of one `form`."""
    first, views = team[0], tuple(each.view for each in team)
    samples = grid.lay_out(signals(views, batch))
    known = np.ones((len(samples), len(grid)), bool)
    if batch.distances is not None:
        known = np.stack([view.known(batch, grid) for view in views], 1).reshape(known.shape)
    return Job(
        samples=samples,
        patching=grid.patching(first.view.n_channels),
        known=np.ascontiguousarray(known),
        windows=first.view.windows(batch, grid, tilings).astype(samples.dtype, copy=False),
        atoms=np.array([each.atoms for each in team], samples.dtype),
        whitening=first.whitening,
        kappa=float(first.kappa),
        floors=np.array([each.floor for each in team], float),
        tolerance=first.tolerance,
    )


def variety(blocks: Sequence[Batch]) -> float:
    """From 0, if the levelled samples are all alike, as spectra often are, to 1."""
    steps = [np.mean(np.diff(own.values[:_N_COMPARED], axis=0) ** 2, (1, 2, 3)) for own in blocks]
    return min(float(np.median(np.concatenate(steps))) / 2, 1) if any(map(len, steps)) else 1


def learn_dictionary(
    blocks: Sequence[Batch], slot: Slot, rng: np.random.Generator, variety: float = 1
) -> Dictionary:
    """Eq. (2) with α ≥ 0, on patches that are drawn evenly from all the inputs.

    The less `variety` those have, the more exactly they must be coded to be told apart.
    """
    scale, view, n_atoms, (kappa, share, n_steps, whitens, has_both_signs, tolerance) = slot
    n_features = view.n_channels * scale.taps[0] * scale.taps[1]
    n_patches = min(_PATCHES_FOR_A_STEP * max(n_steps, _FEWEST_STEPS), _N_VALUES // n_features)
    n_inputs, draws = sum(len(block.values) for block in blocks), []
    for block in blocks:
        grid = scale.grid(view.framing.count(block.values.shape[2]))
        known = np.flatnonzero(view.known(block, grid))
        n_drawn = min(-(-n_patches * len(block.values) // n_inputs), len(known))
        places = np.divmod(rng.choice(known, n_drawn, replace=False), len(grid))
        samples = grid.lay_out(signals((view,), block))
        draws.append(centred_patches(samples, grid.patching(view.n_channels), *places))
    patches = np.vstack(draws)
    energies = np.vecdot(patches, patches)
    varied = energies[energies > _FLAT * n_features]
    # A mean lets rare events stand out from noise. The cap keeps a glitch from drowning all else.
    floor = share * float(varied.clip(0, np.quantile(varied, 0.99)).mean()) if len(varied) else 1.0
    patches /= np.sqrt(energies + floor)[:, None]
    whitening = find_whitening(patches) if whitens else NO_WHITENING
    patches = whiten(patches, whitening)
    patches = patches[np.vecdot(patches, patches) > (kappa / 2) ** 2]  # the others' code is zero
    if kappa > 1 and len(patches) < len(varied) / 100:
        warnings.warn(f"kappa={kappa:g} leaves nearly all codes zero. Try kappa=0.3.", stacklevel=2)
    atoms = sample_atoms(patches, -(-n_atoms // (1 + has_both_signs)), rng)
    if len(patches):
        steps = improve_dictionary(atoms, patches, lambda X, D: lasso_codes(X, D, kappa, True), rng)
        for _ in range(min(n_steps, 10 + len(patches) // 50)):
            next(steps)
    atoms = np.vstack([atoms, -atoms])[:n_atoms]
    return Dictionary(scale, view, atoms, kappa, floor, whitening, max(variety * tolerance, EXACT))
