"""K-SVD's update of a dictionary (Aharon, Elad and Bruckstein 2006)."""

import numpy as np
from scipy import sparse

from sdlrepro._base.threads import in_pieces
from sdlrepro.coding.compiler import inlined, kernel

_MAX_ROUNDS = 20  # of the power method, which starts from the old atom
_SETTLED = 1e-3  # a round that moves the unit atom less than this is the last


def update_by_ksvd(
    atoms: np.ndarray,
    X: np.ndarray,
    codes: np.ndarray | sparse.sparray,
    radius: float = 1.0,
    inertia: np.ndarray | None = None,
) -> sparse.csc_array:
    """One sweep over `atoms` (k, n_features), in place. Return the codes that go with the new ones.

    Each atom and its coefficients become the best rank-one fit to what the other atoms leave of
    the signals that use it. So ‖X − codes·atoms‖² cannot rise, and no code gains an atom. Used
    atoms get the norm `radius`. `inertia` (k,) is each atom's Σα² over earlier signals, which
    enter the fit as one more signal along the old atom.
    """
    by_atom, exact = sparse.csc_array(codes, dtype=np.float64, copy=True), atoms.astype(np.float64)
    exact = np.ascontiguousarray(exact)
    residual = np.ascontiguousarray(X - by_atom @ exact)
    earlier = np.zeros(len(atoms)) if inertia is None else inertia.astype(np.float64)
    users = (by_atom.data, by_atom.indices.astype(np.int64), by_atom.indptr.astype(np.int64))
    for piece in in_pieces(len(atoms), 2 * _MAX_ROUNDS * by_atom.nnz * X.shape[1]):
        _sweep(exact, residual, *users, earlier, float(radius), piece.start, piece.stop)
    atoms[:] = exact
    return by_atom


@inlined
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inlined
def _add(row: np.ndarray, scale: float, other: np.ndarray) -> None:
    for i in range(len(row)):
        row[i] += scale * other[i]


@inlined
def _set(row: np.ndarray, scale: float, other: np.ndarray) -> None:
    for i in range(len(row)):
        row[i] = scale * other[i]


@kernel
def _sweep(
    atoms: np.ndarray,
    residual: np.ndarray,
    values: np.ndarray,
    samples: np.ndarray,
    starts: np.ndarray,
    inertia: np.ndarray,
    radius: float,
    first: int,
    stop: int,
) -> None:
    unit, image = np.empty(atoms.shape[1]), np.empty(atoms.shape[1])
    for j in range(first, stop):
        atom, users = atoms[j], range(starts[j], starts[j + 1])
        length = _dot(atom, atom)
        if len(users) == 0 or length == 0:
            continue
        for user in users:
            _add(residual[samples[user]], values[user], atom)
        _set(unit, 1 / np.sqrt(length), atom)
        for _ in range(_MAX_ROUNDS):
            _set(image, inertia[j] * _dot(atom, unit), atom)
            for user in users:
                _add(image, _dot(residual[samples[user]], unit), residual[samples[user]])
            explained = _dot(image, unit)
            if not explained > 0:
                break
            _set(image, 1 / explained, image)  # so that its square is in range, in any unit
            stretch = _dot(image, image)
            _set(unit, 1 / np.sqrt(stretch), image)
            if stretch < 1 + _SETTLED**2:
                break
        _set(atom, radius, unit)
        for user in users:
            values[user] = _dot(residual[samples[user]], unit) / radius
            _add(residual[samples[user]], -values[user], atom)
