"""A dictionary for one size of patch in one view, and how it learns to reconstruct."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdlrepro.coding.solvers import lasso_codes
from sdlrepro.learning.dictionary import improve_dictionary, sample_atoms
from sdlrepro.pooled.cutting import centred_patches
from sdlrepro.pooled.geometry import Grid, Scale, Shape, Tiling
from sdlrepro.pooled.kernel import Job
from sdlrepro.pooled.levels import Batch
from sdlrepro.pooled.views import Signal, View
from sdlrepro.pooled.whitening import NO_WHITENING, find_whitening, unwhiten, whiten

_FLAT = 1e-10  # a patch's variance, below which it is only rounding
_PATCHES_FOR_A_STEP = 200
_N_VALUES = 2**24  # in all patches together


class Learning(NamedTuple):
    kappa: float
    floor_share: float  # of the mean patch's energy; patches much fainter than this stay faint
    n_steps: int
    whitens: bool = False
    has_both_signs: bool = False  # the second half of the atoms are the first half's negatives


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

    @property
    def shape(self) -> Shape:
        """Of a usual input, as this dictionary sees it."""
        return self.scale.shape._replace(n_channels=self.view.n_channels)

    def job(self, batch: Batch, grid: Grid, tilings: tuple[Tiling, ...]) -> Job:
        return Job(
            samples=grid.lay_out(self.view.of(batch)),
            patching=grid.patching(self.view.n_channels),
            known=self.view.known(batch, grid),
            windows=self.view.windows(batch, grid, tilings),
            atoms=self.atoms,
            whitening=self.whitening,
            kappa=self.kappa,
            floor=self.floor,
        )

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


def learn_dictionary(blocks: Sequence[Batch], slot: Slot, rng: np.random.Generator) -> Dictionary:
    """Eq. (2) with α ≥ 0, on patches that are drawn evenly from all the inputs."""
    scale, view, n_atoms, (kappa, share, n_steps, whitens, has_both_signs) = slot
    n_features = view.n_channels * scale.taps[0] * scale.taps[1]
    n_patches = min(_PATCHES_FOR_A_STEP * n_steps, _N_VALUES // n_features)
    n_inputs, draws = sum(len(block.values) for block in blocks), []
    for block in blocks:
        grid = scale.grid(view.framing.count(block.values.shape[2]))
        known = np.flatnonzero(view.known(block, grid))
        n_drawn = min(-(-n_patches * len(block.values) // n_inputs), len(known))
        places = np.divmod(rng.choice(known, n_drawn, replace=False), len(grid))
        samples = grid.lay_out(view.of(block))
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
    return Dictionary(scale, view, np.vstack([atoms, -atoms])[:n_atoms], kappa, floor, whitening)
