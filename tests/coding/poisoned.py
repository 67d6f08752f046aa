"""Run every kernel of coding/ and learning/ on seeded random shapes, with fresh memory poisoned.

Print a digest of the results for each poison. It needs glibc. To check every index too:

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/coding/poisoned.py
"""

import ctypes
import hashlib
import warnings

import numpy as np

from sdlrepro import SDLClassifier, SparseCoding, sparse_code, supervised_code

M_PERTURB = -6
POISONS = (0xFF, 0x7F, 0xC0, 0x00)  # bytes of NaN, huge, negative and zero floats
ATOMS = (1, 2, 3, 15, 16, 17, 31, 32, 33, 47, 48, 49, 65, 97)  # around whole vectors


def poison(byte):
    ctypes.CDLL(None).mallopt(M_PERTURB, 0x100 | byte ^ 0xFF)
    assert (np.empty(5000, np.uint8) == byte).all()


def codes(rng, k):
    n, m = rng.integers(1, 2 * k + 2), rng.integers(1, 6)
    X, D = rng.normal(size=(m, n)), rng.normal(size=(k, n))
    D[rng.integers(k)] = D[0] * rng.integers(2)  # an atom that is repeated, or zero
    options = {
        "kappa": 10 ** rng.uniform(-4, 1),
        "positive": rng.random() < 0.3,
        "init": rng.normal(size=(m, k)) if rng.random() < 0.3 else None,
    }
    yield sparse_code(X, D, **options, sparse_output=True).toarray()
    yield supervised_code(X, D, rng.normal(size=(m, k)), 0.5, lambda0=0.3, **options)
    mask = rng.random((m, n)) < rng.random((m, 1))
    yield sparse_code(X, D, **options, mask=mask)
    for observed in (None, mask):
        limits = {"n_nonzero_coefs": rng.integers(1, k + 2), "max_error": rng.integers(2)}
        yield sparse_code(X, D, algorithm="omp", **limits, mask=observed)


def models(rng, solver, model, n_classes):
    k, n, m = rng.choice(ATOMS[:9]), rng.integers(2, 40), rng.integers(8, 30)
    X, y = rng.normal(size=(m, n)), np.arange(m) % n_classes
    options = {"mu": [0, 1], "max_iter": 2, "rec_iter": 2, "validation_fraction": None}
    fitted = SDLClassifier(k, 0.05, "sdl-d", model, "softmax", solver, **options, random_state=0)
    yield fitted.fit(X, y).predict_proba(X)
    yield from (fitted.components_, fitted.coef_, fitted.objective_history_)
    yield SparseCoding(k, max_iter=2, random_state=0).fit(X).components_
    greedy = SparseCoding(k, 0.5, "l0", 0, dictionary_update="ksvd", batch_size=7)
    yield greedy.partial_fit(X, mask=rng.random((m, n)) < 0.8).components_


def results():
    rng = np.random.default_rng(0)
    for k in ATOMS * 8:
        yield from codes(rng, k)
    for solver in ("stochastic", "batch", "task-driven") * 2:
        for model in ("linear", "bilinear"):
            for n_classes in (2, 3, 5):
                yield from models(rng, solver, model, n_classes)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for byte in POISONS:
        poison(byte)
        arrays = list(results())
        assert all(np.isfinite(array).all() for array in arrays)
        print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())
