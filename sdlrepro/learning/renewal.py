"""Getting a dictionary out of a local minimum, where atoms lie idle or repeat each other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sdlrepro.learning.dictionary import Encoder

Energy = Callable[[np.ndarray, np.ndarray, np.ndarray], float]  # (X, codes, atoms)

_BLOCK_ROWS = 1024


class _Survey(NamedTuple):
    energy: float
    usage: np.ndarray  # (k,) Σα²
    worst: np.ndarray  # (n_features,) the signal of largest residual


def renew_atoms(
    atoms: np.ndarray, X: np.ndarray, encode: Encoder, energy: Energy, radius: float, tol: float
) -> bool:
    """While it lowers the energy, trade the least needed atom for the signal explained worst.

    The atoms change in place. Return whether any did.
    """

    def survey(atoms: np.ndarray) -> _Survey:
        total, usage, misfits = 0.0, np.zeros(len(atoms)), []
        for block in np.split(X, range(_BLOCK_ROWS, len(X), _BLOCK_ROWS)):
            codes = encode(block, atoms)
            total += energy(block, codes, atoms)
            usage += np.square(codes, dtype=np.float64).sum(axis=0)
            misfits.append(np.square(block - codes @ atoms, dtype=np.float64).sum(axis=1))
        return _Survey(total, usage, X[np.concatenate(misfits).argmax()].astype(np.float64))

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
