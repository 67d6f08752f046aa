"""K-SVD's sweep, against the paper's singular value decompositions."""

import numpy as np
from numpy.testing import assert_allclose

from sdlrepro import sparse_code
from sdlrepro.learning import ksvd


def problem():
    rng = np.random.default_rng(0)
    X, atoms = rng.normal(size=(200, 9)), rng.normal(size=(14, 9))
    codes = sparse_code(X, atoms, algorithm="omp", n_nonzero_coefs=3)
    codes[:, 5] = 0
    return X, atoms, codes


def test_a_sweep_fits_each_atom_by_the_first_singular_vector():
    X, atoms, codes = problem()
    found = atoms.copy()
    new_codes = ksvd.update_by_ksvd(found, X, codes, radius=2).toarray()
    for j in np.flatnonzero(codes.any(axis=0)):
        users, codes[:, j] = codes[:, j] != 0, 0
        u, s, vt = np.linalg.svd((X - codes @ atoms)[users], full_matrices=False)
        codes[users, j], atoms[j] = s[0] * u[:, 0] / 2, 2 * vt[0]
    signs = np.sign(np.vecdot(found, atoms))
    assert_allclose(found * signs[:, None], atoms, atol=0.01)
    assert_allclose(new_codes * signs, codes, atol=0.01)


def test_inertia_holds_the_atoms_and_the_error_still_falls():
    X, atoms, codes = problem()
    errors, turns = [], []
    for inertia in (0, 10, 1e9):
        found = atoms.copy()
        new_codes = ksvd.update_by_ksvd(found, X, codes, inertia=np.full(14, inertia))
        errors.append(np.sum((X - new_codes @ found) ** 2))
        lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(atoms, axis=1)
        turns.append(1 - np.mean(np.vecdot(found, atoms) / lengths))
    assert errors[0] < errors[1] < errors[2] <= np.sum((X - codes @ atoms) ** 2)
    assert turns[0] > turns[1] > 1e-9 > turns[2]
