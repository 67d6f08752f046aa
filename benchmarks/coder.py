"""The coders against SPAMS and scikit-learn, in microseconds for each signal."""

import warnings
from functools import cache
from statistics import geometric_mean
from typing import NamedTuple, cast

import numpy as np
import spams
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from sklearn.decomposition import sparse_encode
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.common import KAPPA, dataset, energy, require, seconds, signals
from sdlrepro import SDLClassifier, sparse_code
from sdlrepro.coding.solvers import solve_lasso, solve_supervised
from sdlrepro.learning.dictionary import learn_dictionary

N_SIGNALS = 7000
N_SLOW = 500  # scikit-learn gets fewer
PATCH_SIDE = 7


class Case(NamedTuple):
    data: str
    k: int
    kappa: float = KAPPA

    def __str__(self) -> str:
        return f"{self.data}, {self.k}"


CASES = [Case("usps", 64), Case("mnist", 96), Case("patches", 64), Case("patches", 256)]
POOLED = Case("digit patches", 64, kappa=0.3)  # as in a shift-invariant model; not in the means
SETTINGS = {"float64": (np.float64, 1), "float32": (np.float32, 1), "two threads": (np.float64, 2)}


def digit_patches() -> np.ndarray:
    """Centred patches of MNIST, without the blank ones. Faint patches stay faint."""
    images = dataset("mnist").X_train[:200].reshape(-1, 28, 28).astype(np.float64)
    X = sliding_window_view(images, (PATCH_SIDE, PATCH_SIDE), (1, 2)).reshape(-1, PATCH_SIDE**2)
    X = X - X.mean(axis=1, keepdims=True)
    X /= np.sqrt(np.vecdot(X, X) + 0.5)[:, None]
    X = X[np.linalg.norm(X, axis=1) > POOLED.kappa / 2]
    return np.random.default_rng(0).permutation(X)[:N_SIGNALS]


@cache
def problem(case: Case) -> tuple[np.ndarray, np.ndarray]:
    X = digit_patches() if case == POOLED else signals(case.data, N_SIGNALS)
    return X, learn_dictionary(X, case.k, case.kappa, 100, np.random.default_rng(0))


def against_spams(case: Case, dtype: type, n_threads: int) -> list[float]:
    """Our time for each signal, and that of SPAMS."""
    X, D = cast(list[np.ndarray], [array.astype(dtype) for array in problem(case)])

    def ours() -> np.ndarray:
        return sparse_code(X, D, case.kappa, dtype=dtype, n_jobs=n_threads)

    def theirs() -> sparse.csc_matrix:
        return spams.lasso(X.T, D=D.T, lambda1=case.kappa / 2, numThreads=n_threads)

    with threadpool_limits(n_threads):
        mine, peer = (energy(*problem(case), c, case.kappa) for c in (ours(), theirs().T.toarray()))
        require(abs(mine - peer) < (1e-8 if dtype is np.float64 else 1e-5), f"{case} differs")
        return [1e6 * time / len(X) for time in seconds(ours, theirs, repeats=15)]


def in_detail(case: Case) -> list:
    """On one thread, in float64."""
    (X, D), kappa = problem(case), case.kappa
    codes, few = sparse_code(X, D, kappa), X[:N_SLOW]

    def by_sklearn() -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return sparse_encode(few, D, algorithm="lasso_cd", alpha=kappa / 2)

    gap = energy(few, D, by_sklearn(), kappa) - energy(few, D, codes[:N_SLOW], kappa)
    require(abs(gap) < 1e-4, f"the objective of scikit-learn differs by {gap:.1e} on {case}")
    times = seconds(
        lambda: sparse_code(X, D, kappa),
        lambda: sparse_code(X, D, kappa, init=codes),
        lambda: sparse_code(X, D, kappa, sparse_output=True),
        lambda: X @ D.T,
        by_sklearn,
    )
    support = np.count_nonzero(codes) / len(X)
    return [str(case), support, *1e6 * np.divide(times, [N_SIGNALS] * 4 + [N_SLOW])]


def two_labels(name: str, k: int) -> list:
    """On a trained SDL-D L model of 4 against 9, whose supports are larger than REC's."""
    y = dataset(name).y_train[: 3 * N_SIGNALS]
    pair = np.isin(y, [4, 9])
    X = signals(name, len(y))[pair]
    model = SDLClassifier(k, mu=1, preprocess=None, random_state=0).fit(X, y[pair])
    D = model.components_[0].astype(float)
    G, Q = D @ D.T, X @ D.T
    heads = (model.lambda0_[0], model.coef_, model.intercept_, np.array([[0, 1]]))
    times = seconds(
        lambda: solve_lasso(G, Q, KAPPA),
        lambda: solve_supervised(G, Q, KAPPA, *heads),
        lambda: sparse_code(X, D, KAPPA),
        lambda: solve_supervised(D @ D.T, X @ D.T, KAPPA, *heads),
    )
    one, two, whole_one, whole_two = 1e6 * np.array(times) / len(X)
    plain, labelled = solve_lasso(G, Q, KAPPA).codes != 0, solve_supervised(G, Q, KAPPA, *heads)
    changes = np.count_nonzero((labelled.codes != 0) != plain) / len(X)
    return [
        f"{name}, {k}",
        plain.sum() / len(X),
        changes,
        one,
        two,
        two / one,
        whole_two / whole_one,
    ]


def main() -> None:
    cases, columns = [*CASES, POOLED], {}
    for name, setting in SETTINGS.items():
        times = [against_spams(case, *setting) for case in cases]
        mean = geometric_mean(theirs / ours for ours, theirs in times[: len(CASES)])
        cells = [f"{theirs:.1f} / {ours:.2f} = {theirs / ours:.1f}×" for ours, theirs in times]
        columns[name] = [*cells, f"{mean:.1f}×"]
    names = [*map(str, cases), "geometric mean of the first four"]
    print(tabulate({"SPAMS / ours": names} | columns, "keys", "pipe"), end="\n\n")
    header = ["data, k", "support", "cold", "warm", "sparse", "X·D", "scikit-learn"]
    print(tabulate(map(in_detail, cases), header, "pipe", floatfmt=".1f"), end="\n\n")
    header = ["data, k", "support", "changes", "lasso", "two labels", "ratio", "ratio with X·D"]
    rows = [two_labels(case.data, case.k) for case in CASES[:2]]
    print(tabulate(rows, header, "pipe", floatfmt=".2f"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
