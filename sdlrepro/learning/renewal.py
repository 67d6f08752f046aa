"""Getting a dictionary out of a local minimum, where atoms lie idle or repeat each other."""

from typing import NamedTuple

import numpy as np

from sdlrepro.coding.blocks import Signals
from sdlrepro.coding.priors import Energy

_BLOCK_ROWS = 1024


class _Survey(NamedTuple):
    energy: float
    usage: np.ndarray  # (k,) Σα²
    worst: np.ndarray  # (n_features,) the signal of largest residual


def renew_atoms(
    atoms: np.ndarray, X: Signals, energy: Energy, radius: float, tol: float, n_threads: int
) -> bool:
    """While it lowers the energy, trade the least needed atom for the signal explained worst.

    The atoms change in place. Return whether any did.
    """

    def survey(atoms: np.ndarray) -> _Survey:
        total, usage, encode = 0.0, np.zeros(len(atoms)), energy.dense_coder(atoms, n_threads)
        worst, most = np.zeros(X.shape[1]), -1.0
        for block in map(X.block, X.slices(_BLOCK_ROWS)):
            codes = encode(block)
            total += energy.total(block, codes, atoms)
            usage += np.square(codes, dtype=np.float64).sum(axis=0)
            misfits = np.square(block.residual(codes, atoms), dtype=np.float64).sum(axis=1)
            if misfits.max() > most:
                worst, most = block.completed(codes, atoms)[misfits.argmax()], misfits.max()
        return _Survey(total, usage, worst.astype(np.float64))

    now = first = survey(atoms)
    while now.worst.any():
        # What an atom explains beyond the atom that is most like it.
        gram = (atoms @ atoms.T).astype(np.float64)
        lengths = np.diag(gram)
        shared = (gram - np.diag(lengths)) ** 2 / np.where(lengths > 0, lengths, 1)
        needs, trial = now.usage * (lengths - shared.max(axis=1)), atoms.copy()
        trial[needs.argmin()] = radius * now.worst / np.linalg.norm(now.worst)
        if not (then := survey(trial)).energy < (1 - max(tol, 1e-6)) * now.energy:
            break
        atoms[:], now = trial, then
    return now is not first
