"""Nearly dependent atoms: a code is right, or the coder warns."""

import itertools
import warnings
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from sdlrepro import sparse_code, supervised_code
from sdlrepro.coding import solvers


def least_energy(x, D, kappa):
    """By trying every support and sign, in exact arithmetic."""
    x, D = (np.vectorize(Fraction, otypes=[object])(array) for array in (x, D))
    kappa, best = Fraction(kappa), x @ x
    for signs in map(np.array, itertools.product([-1, 0, 1], repeat=len(D))):
        used = D[signs != 0]
        system = np.c_[used @ used.T, used @ x - kappa / 2 * signs[signs != 0].astype(object)]
        for i in range(len(used) if len(used) <= len(x) else 0):
            if system[i, i] == 0:
                break
            system[i] /= system[i, i]
            others = np.arange(len(used)) != i
            system[others] -= np.outer(system[others, i], system[i])
        residual = x - system[:, -1] @ used
        best = min(best, residual @ residual + kappa * np.abs(system[:, -1]).sum())
    return float(best)


def energy(x, D, kappa, code):
    return np.sum((x - code @ D) ** 2) + kappa * np.abs(code).sum()


@pytest.mark.filterwarnings("error")
def test_two_atoms_that_almost_repeat():
    x, D = np.array([0, 1.0]), np.array([[1, 0], [1, 1e-4]])
    [lasso] = sparse_code([x], D, 1e-6)
    [pulled] = supervised_code([x], D, [1e-4, 1e-4], 0, lambda0=10, kappa=1e-6)
    assert energy(x, D, 1e-6, lasso) == pytest.approx(0.0199, abs=1e-6)
    assert energy(x, D, 1e-6, pulled) == pytest.approx(0.0199, abs=1e-5)


def awkward_problems(n_each):
    rng = np.random.default_rng(0)
    for gap, kappa, _ in itertools.product(
        10.0 ** -np.arange(2, 10), [1e-2, 1e-5, 1e-8, 1e-11], range(n_each)
    ):
        D = rng.normal(size=(2, 3))
        yield rng.normal(size=3), np.r_[D, D + gap * rng.normal(size=(2, 3))], kappa


def outcomes(n_each):
    for x, D, kappa in awkward_problems(n_each):
        with warnings.catch_warnings(record=True, action="always") as caught:
            [code] = sparse_code([x], D, kappa)
        yield energy(x, D, kappa, code) <= 1.002 * least_energy(x, D, kappa), bool(caught)


@pytest.mark.slow
def test_a_code_is_right_or_comes_with_a_warning():
    is_right, warned = np.transpose(list(outcomes(4)))
    assert (is_right | warned).all() and is_right.mean() > 0.65


def test_a_problem_beyond_float64_warns():
    with pytest.warns(ConvergenceWarning, match="not optimal"):
        sparse_code([[0, 1]], [[1, 0], [1, 1e-9]], 1e-13)


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_the_softmax_coder_does_not_stall_on_a_singular_support():
    rng, kappa, lambda0 = np.random.default_rng(0), 0.02, 0.05
    D = rng.normal(size=(12, 3))
    D = np.r_[D, D] / np.linalg.norm(np.r_[D, D], axis=1, keepdims=True)
    X, a = rng.normal(size=(100, 3)), 30 * rng.normal(size=(100, 4, 24))
    labels = np.arange(4)[None]
    codes = solvers.solve_supervised(D @ D.T, X @ D.T, kappa, lambda0, a, np.zeros((1, 4)), labels)[
        0
    ]
    pulls = np.eye(4) - softmax(codes @ a.mT, axis=2)
    r = (X[:, None] - codes @ D) @ D.T + pulls @ a / (2 * lambda0)
    violations = np.where(codes != 0, abs(r - np.sign(codes) * kappa / 2), abs(r) - kappa / 2)
    assert violations.max() < 1e-3 * kappa
