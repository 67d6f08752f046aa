"""The functions that vary least along the graph of nearest neighbours (Belkin and Niyogi, 2004)."""

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize

from sdlrepro._base.threads import stop_if_abandoned
from sdlrepro.learning.neighbours import nearest

_NEIGHBOURS = 10
_FALL = 4  # the edge to the farthest of them weighs e to the minus this
_FUNCTIONS = (60, 3)  # at least so many, and so many for each class,
_MAX_FUNCTIONS = 600
_SOFTENING = 0.1  # of the first eigenvalue beyond one for each class
_BROAD = 0.2  # of an average class is the least that a vector must cover to count for that
_LEAST_EIGENVALUE = 1e-5
_FEW_POINTS = 1000  # up to here, all eigenvectors are quick to find
_SPARE = 20  # vectors, with which the wanted ones converge sooner
_DEGREES = (8, 12, 16, 24)  # of the filter in each round
_MOST_GAIN = 10  # its logarithm; float32 must still hold the weakest vector


def cluster_features(
    points: np.ndarray, n_classes: int, rng: np.random.Generator, n_jobs: int | None
) -> np.ndarray:
    """Unit vectors (n, m) that are nearly the same for all points (n, d) of one dense cluster.

    They are the first eigenvectors of the graph's Laplacian, each divided by its eigenvalue. A
    linear model on them assumes nothing about the sizes of the classes.
    """
    edges = _edges(points, rng, n_jobs)
    scales = sparse.diags_array(edges.sum(axis=1) ** -0.5)
    laplacian = sparse.eye_array(len(points), dtype=np.float32) - scales @ edges @ scales
    count = min(max(_FUNCTIONS[0], _FUNCTIONS[1] * n_classes), _MAX_FUNCTIONS)
    values, vectors = lowest_eigenpairs(laplacian.tocsr(), count, rng)
    # A knot of near copies has a low eigenvalue too, but says nothing about the classes' clusters.
    reaches = 1 / np.sum(vectors**4, axis=0)
    broad = np.r_[values[reaches > _BROAD * len(points) / n_classes], values[-1]]
    softening = max(_SOFTENING * broad[: n_classes + 1][-1], _LEAST_EIGENVALUE)
    return normalize(vectors / (np.abs(values) + softening))


def lowest_eigenpairs(
    laplacian: sparse.csr_array, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rising values (count,) and vectors (n, count) of a matrix whose spectrum is within [0, 2].

    This is subspace iteration with Chebyshev filters (Zhou and Saad, 2007). ARPACK may miss or
    stall on repeated eigenvalues, and clusters that lie well apart give just those.
    """
    if (size := laplacian.shape[0]) <= _FEW_POINTS:
        values, vectors = linalg.eigh(laplacian.toarray(), driver="evd")
        return values[:count], vectors[:, :count]
    vectors, cut = rng.standard_normal((size, count + _SPARE), np.float32), 0.5
    for degree in _DEGREES:
        # The polynomial stays within ±1 on [cut, 2], and grows fast below it.
        middle, half = (2 + cut) / 2, (2 - cut) / 2
        shifted = ((middle * sparse.eye_array(size) - laplacian) * (2 / half)).astype(np.float32)
        before, vectors = vectors, shifted @ vectors / 2
        for _ in range(min(degree, int(_MOST_GAIN / np.arccosh(middle / half))) - 1):
            stop_if_abandoned()
            before, vectors = vectors, shifted @ vectors - before
        vectors = linalg.qr(vectors, mode="economic", overwrite_a=True)[0]
        values, turn = linalg.eigh(vectors.T @ (laplacian @ vectors), driver="evd")
        vectors, cut = vectors @ turn, float(np.clip(values[-1], _LEAST_EIGENVALUE, 1.5))
    return values[:count], vectors[:, :count]


def _edges(points: np.ndarray, rng: np.random.Generator, n_jobs: int | None) -> sparse.csr_array:
    """Symmetric weights (n, n), by each point's own scale of distance."""
    size, k = len(points), min(_NEIGHBOURS, len(points) - 1)
    rows, squares = nearest(points, k, rng, n_jobs)
    weights = np.exp(-_FALL * squares / (squares.max(axis=1, keepdims=True) + 1e-6))
    edges = sparse.csr_array((weights.ravel(), rows.ravel(), k * np.arange(size + 1)), (size, size))
    return edges + edges.T
