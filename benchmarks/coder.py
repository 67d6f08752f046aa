"""The coders against SPAMS and scikit-learn: one thread, float64, microseconds for each signal."""

import warnings
from typing import Any

import numpy as np
import spams
from sklearn.decomposition import sparse_encode
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.common import KAPPA, dataset, energy, require, seconds, signals
from sdlrepro import SDLClassifier, sparse_code
from sdlrepro.coding.solvers import solve_lasso, solve_supervised
from sdlrepro.learning.dictionary import learn_dictionary

CASES = [("usps", 64), ("mnist", 96), ("patches", 64), ("patches", 256)]
N_SIGNALS = 7000
N_SLOW = 500  # scikit-learn gets fewer


def lasso(name: str, k: int) -> list:
    X = signals(name, N_SIGNALS)
    D = learn_dictionary(X, k, KAPPA, 100, np.random.default_rng(0))
    codes, few = sparse_code(X, D, KAPPA), X[:N_SLOW]

    def by_spams() -> Any:
        return spams.lasso(X.T, D=D.T, lambda1=KAPPA / 2, numThreads=1)

    def by_sklearn() -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return sparse_encode(few, D, algorithm="lasso_cd", alpha=KAPPA / 2)

    for peer, rows, tolerance in [(by_spams().T.toarray(), X, 1e-8), (by_sklearn(), few, 1e-4)]:
        gap = energy(rows, D, peer) - energy(rows, D, codes[: len(rows)])
        require(abs(gap) < tolerance, f"objectives differ by {gap:.1e} on {name}")
    times = seconds(
        lambda: sparse_code(X, D, KAPPA),
        lambda: sparse_code(X, D, KAPPA, init=codes),
        lambda: X @ D.T,
        by_spams,
        by_sklearn,
    )
    cold, warm, product, theirs, slow = 1e6 * np.divide(times, [N_SIGNALS] * 4 + [N_SLOW])
    support = np.count_nonzero(codes) / len(X)
    return [
        f"{name}, {k}",
        support,
        cold,
        warm,
        product,
        theirs,
        slow,
        theirs / cold,
        cold / product,
    ]


def two_labels(name: str, k: int) -> list:
    """On a trained SDL-D L model of 4 against 9, whose supports are larger than REC's."""
    y = dataset(name).y_train[: 3 * N_SIGNALS]
    pair = np.isin(y, [4, 9])
    X = signals(name, len(y))[pair]
    model = SDLClassifier(k, mu=1, preprocess=None, random_state=0).fit(X, y[pair])
    D = model.components_[0].astype(float)
    G, Q = D @ D.T, X @ D.T
    heads = (model.lambda0, model.coef_, model.intercept_, np.array([[0, 1]]))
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
    rows = [lasso(*case) for case in CASES]
    header = ["data, k", "support", "cold", "warm", "X·D", "SPAMS", "scikit-learn"]
    print(tabulate(rows, [*header, "SPAMS/cold", "cold/X·D"], "pipe", floatfmt=".1f"))
    print(f"geometric mean of SPAMS/cold: {np.exp(np.mean([np.log(r[-2]) for r in rows])):.1f}\n")
    header = ["data, k", "support", "changes", "lasso", "two labels", "ratio", "ratio with X·D"]
    print(tabulate([two_labels(*case) for case in CASES[:2]], header, "pipe", floatfmt=".2f"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
