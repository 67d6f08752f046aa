"""Matching pursuit, the ℓ₀ penalty and missing values against SPAMS and scikit-learn.

`spams.omp` is the order-recursive pursuit: it takes the atom that would lower the error most. Ours,
like scikit-learn's, takes the one that is most correlated with the residual. So our codes are
checked against scikit-learn's, and the tables say how the errors or the sizes differ from SPAMS's.

Name some of omp, l0 and masks to run only those.
"""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from statistics import geometric_mean
from typing import Any

import numpy as np
import spams
from sklearn.linear_model import orthogonal_mp, orthogonal_mp_gram
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.coder import CASES, Case, problem
from benchmarks.common import require, seconds
from sdlrepro import SparseCoding, sparse_code

N_CHECKED = 200  # scikit-learn gets fewer signals
PHOTOGRAPH = Case("photograph", 256)
LIMITS: dict[str, Any] = {"n_nonzero_coefs": 10, "max_error": 0.1}
SHARES = (0.25, 0.5, 0.9, 0.98)  # of the values that are observed
IN_SPAMS = {"n_nonzero_coefs": "L", "max_error": "eps"}


@cache
def unit_problem(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Both peers assume atoms of unit norm."""
    X, D = problem(case)
    return X, D / np.linalg.norm(D, axis=1, keepdims=True)


def race(ours: Callable[[], Any], theirs: Callable[[], Any], n: int, repeats: int) -> list[float]:
    return [1e6 * time / n for time in seconds(ours, theirs, repeats=repeats)]


def cell(ours: float, theirs: float) -> str:
    return f"{theirs:.1f} / {ours:.2f} = {theirs / ours:.1f}×"


def errors(X: np.ndarray, D: np.ndarray, codes: np.ndarray, mask: Any = True) -> np.ndarray:
    return np.sum((mask * (X - codes @ D)) ** 2, axis=1)


def by_scikit_learn(X: np.ndarray, D: np.ndarray, limit: str, value: float) -> np.ndarray:
    norms = np.linalg.norm(D, axis=1)
    limits: Any = {"tol" if limit == "max_error" else limit: value}
    with warnings.catch_warnings(action="ignore"):
        return orthogonal_mp((D / norms[:, None]).T, X.T, **limits).T / norms


def omp_row(case: Case, limit: str) -> tuple[list, list[float]]:
    (X, D), value = unit_problem(case), LIMITS[limit]

    def ours(**options: Any) -> Any:
        return sparse_code(X, D, algorithm="omp", **{limit: value}, **options)

    def theirs(n_threads: int = 1) -> Any:
        return spams.omp(X.T, D.T, **{IN_SPAMS[limit]: value}, numThreads=n_threads)

    mine, peer = ours(), theirs().T.toarray()
    expected = by_scikit_learn(X[:N_CHECKED], D, limit, value)
    gap = np.abs(errors(X, D, mine)[:N_CHECKED] - errors(X[:N_CHECKED], D, expected)).max()
    require(gap < 1e-9, f"the errors of scikit-learn differ by {gap:.1e} on {case}")

    def times(n_threads: int, **options: Any) -> list[float]:
        with threadpool_limits(n_threads):
            calls = (lambda: ours(n_jobs=n_threads, **options), lambda: theirs(n_threads))
            return race(*calls, len(X), 7)

    found = [times(1), times(2), times(1, sparse_output=True), times(2, sparse_output=True)]
    sizes = [np.count_nonzero(codes) / len(X) for codes in (peer, mine)]
    misfits = [errors(X, D, codes).mean() for codes in (peer, mine)]
    row = [str(case), *(cell(*pair) for pair in found), "{:.1f} / {:.1f}".format(*sizes)]
    return [*row, "{:.4f} / {:.4f}".format(*misfits)], [theirs / ours for ours, theirs in found]


def omp() -> None:
    header = ["one thread", "two threads", "sparse, one", "sparse, two", "atoms", "error"]
    for limit, value in LIMITS.items():
        rows, ratios = zip(*(omp_row(case, limit) for case in [PHOTOGRAPH, *CASES]), strict=True)
        means = [f"{geometric_mean(column):.1f}×" for column in zip(*ratios, strict=True)]
        title = f"SPAMS / ours, {limit}={value}"
        print(tabulate([*rows, ["geometric mean", *means]], [title, *header], "pipe"), end="\n\n")


def l0_row(kappa: float) -> list:
    """The peer picks the best point of scikit-learn's whole path, signal by signal."""
    X, D = unit_problem(PHOTOGRAPH)
    coder = SparseCoding(kappa=kappa, penalty="l0", dict_init=D).partial_fit(X)
    D, few = coder.components_ / np.linalg.norm(coder.components_, axis=1)[:, None], X[:N_CHECKED]

    def theirs() -> float:
        gram, longest, total = D @ D.T, int(min(1 / kappa, *D.shape)), 0.0
        for x, products in zip(few, few @ D.T, strict=True):
            with warnings.catch_warnings(action="ignore"):
                path = orthogonal_mp_gram(gram, products, n_nonzero_coefs=longest, return_path=True)
            total += x @ x + np.min(kappa * (path != 0).sum(axis=0) - products @ path, initial=0)
        return total / len(few)

    mine, peer = -coder.score(few), theirs()
    require(mine < peer + 1e-10, f"the ℓ₀ objective is higher by {mine - peer:.1e}")
    times = np.divide(seconds(lambda: coder.transform(X), theirs, repeats=3), [len(X), len(few)])
    return [kappa, cell(*1e6 * times), np.count_nonzero(coder.transform(X)) / len(X), mine - peer]


def l0() -> None:
    header = ["κ", "scikit-learn's path / ours", "atoms", "our objective less theirs"]
    print(tabulate(map(l0_row, [0.1, 0.01, 0.001, 0.0001]), header, "pipe"), end="\n\n")


def masks_row(case: Case, share: float) -> list:
    """Every signal has equally many values, because SPAMS scales λ by the share of them."""
    (X, D), rng = unit_problem(case), np.random.default_rng(0)
    X, n_observed = X[:1000], round(share * X.shape[1])
    mask = rng.permuted(np.tile(np.arange(X.shape[1]) < n_observed, (len(X), 1)), axis=1)
    kappa, n_atoms = case.kappa * n_observed / X.shape[1], LIMITS["n_nonzero_coefs"]
    options: Any = {"algorithm": "omp", "n_nonzero_coefs": n_atoms, "mask": mask}
    lassos = (
        lambda: sparse_code(X, D, kappa, mask=mask),
        lambda: spams.lassoMask(X.T, D.T, mask.T, lambda1=case.kappa / 2, numThreads=1),
    )
    pursuits = (
        lambda: sparse_code(X, D, **options),
        lambda: spams.ompMask(X.T, D.T, mask.T, L=n_atoms, numThreads=1),
    )
    mine, peer = (
        np.mean(errors(X, D, codes, mask) + kappa * np.abs(codes).sum(axis=1))
        for codes in (lassos[0](), lassos[1]().T.toarray())
    )
    require(abs(mine - peer) < 1e-8, f"the masked lasso differs by {mine - peer:.1e} on {case}")
    mine, peer = (errors(X, D, c, mask) for c in (pursuits[0](), pursuits[1]().T.toarray()))
    for x, seen, error in zip(X[:20], mask, mine, strict=False):
        atoms = D[np.ix_(np.linalg.norm(D[:, seen], axis=1) > 1e-6, seen)]
        code = by_scikit_learn(x[seen], atoms, "n_nonzero_coefs", n_atoms)
        gap = abs(np.sum((x[seen] - code @ atoms) ** 2) - error)
        require(gap < 1e-9, f"the masked pursuit differs from scikit-learn's by {gap:.1e}")
    cells = [cell(*race(*calls, len(X), 3)) for calls in (lassos, pursuits)]
    return [str(case), f"{share:.0%}", *cells, f"{peer.mean():.4f} / {mine.mean():.4f}"]


def masks() -> None:
    rows = [masks_row(case, share) for case in [PHOTOGRAPH, *CASES[:3]] for share in SHARES]
    header = ["SPAMS / ours", "observed", "lasso", "pursuit", "the pursuits' errors"]
    print(tabulate(rows, header, "pipe"), end="\n\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (omp, l0, masks)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
