"""The exact lasso over a dictionary that is too large for its Gram matrix.

Each signal is coded over a few atoms. Those of the others that break the conditions of optimality
then join the atoms in use, until none does.
"""

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from sdlrepro.coding.solvers import solve_lasso

_NEW_ATOMS = 48  # in each round
_TOLERANCE = 1e-6  # relative to κ/2
_BLOCK_VALUES = 2**23


def code_by_working_sets(X: np.ndarray, atoms: np.ndarray, kappa: float) -> sparse.csc_array:
    """The codes (n_samples, k) of Eq. (1), for signals X and atoms (k, n_features)."""
    size = max(_BLOCK_VALUES // len(atoms), 1)
    parts = [_code(X[rows], atoms, kappa) for rows in gen_batches(len(X), size)]
    return sparse.vstack(parts, "csc")


def _code(X: np.ndarray, atoms: np.ndarray, kappa: float) -> sparse.csr_array:
    supports, values = [np.zeros(0, int)] * len(X), [np.zeros(0)] * len(X)
    residuals, costs, pending = X.copy(), np.zeros(len(X)), list(range(len(X)))
    while pending:
        rows, pending = pending, []
        for row, pull in zip(rows, residuals[rows] @ atoms.T, strict=True):
            pull = np.abs(pull)
            pull[supports[row]] = 0
            new = np.flatnonzero(pull > kappa / 2 * (1 + _TOLERANCE))
            if not len(new):
                continue
            if len(new) > _NEW_ATOMS:
                new = new[np.argpartition(pull[new], -_NEW_ATOMS)[-_NEW_ATOMS:]]
            chosen = np.concatenate([supports[row], new])
            own, start = atoms[chosen], np.concatenate([values[row], np.zeros(len(new))])
            solved = solve_lasso(own @ own.T, (own @ X[row])[None], kappa, start[None])
            code, cost = solved.codes[0, 0], solved.costs[0, 0]
            supports[row], values[row] = chosen[code != 0], code[code != 0]
            if cost < costs[row]:  # or else only rounding is left, and the rounds could cycle
                residuals[row], costs[row] = X[row] - code @ own, cost
                pending.append(row)
    starts = np.cumsum([0, *map(len, supports)])
    entries = np.concatenate(values), np.concatenate(supports), starts
    return sparse.csr_array(entries, shape=(len(X), len(atoms)))
