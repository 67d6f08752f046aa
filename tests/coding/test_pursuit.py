"""Orthogonal matching pursuit, against scikit-learn's."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import orthogonal_mp

from sdlrepro import sparse_code
from sdlrepro.coding import solvers

omp = partial(sparse_code, algorithm="omp")


def problem(n_samples=30, n_features=24, k=70):
    rng = np.random.default_rng(k)
    D = rng.normal(size=(k, n_features))
    return rng.normal(size=(n_samples, n_features)), D / np.linalg.norm(D, axis=1, keepdims=True)


@pytest.mark.parametrize("k", [5, 16, 17, 64, 70, 130])
def test_both_limits_agree_with_scikit_learn(k):
    X, D = problem(k=k)
    expected = orthogonal_mp(D.T, X.T, n_nonzero_coefs=5).T
    assert_allclose(omp(X, D, n_nonzero_coefs=5), expected, atol=1e-10)
    assert_allclose(omp(X, D, max_error=2), orthogonal_mp(D.T, X.T, tol=2).T, atol=1e-10)


def test_each_signal_stops_at_the_first_limit_that_it_meets():
    X, D = problem()
    bounds = np.linspace(0, 1.2, len(X)) * np.vecdot(X, X)
    sizes = np.count_nonzero(codes := omp(X, D, max_error=bounds), axis=1)
    assert (np.sum((X - codes @ D) ** 2, axis=1) <= bounds + 1e-20).all()
    assert sizes[0] == X.shape[1] and sizes[-1] == 0
    both = omp(X, D, max_error=bounds, n_nonzero_coefs=3)
    assert_array_equal(np.count_nonzero(both, axis=1), np.minimum(sizes, 3))


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_the_norms_of_atoms_and_signals_only_scale_the_codes(unit):
    X, D = problem()
    norms = np.geomspace(1e-6, 1e6, len(D))
    codes = omp(unit * X, norms[:, None] * D, max_error=2 * unit**2)
    assert_allclose(codes * norms / unit, omp(X, D, max_error=2), atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_an_explained_signal_takes_no_more_atoms(dtype):
    _, D = problem()
    planted = np.zeros((3, len(D)))
    planted[1, 7], planted[2, [3, 40]] = 2, (1, -3)
    codes = omp(planted @ D, D, n_nonzero_coefs=1000, dtype=dtype)
    assert codes.dtype == dtype
    assert_array_equal(codes != 0, planted != 0)
    assert_allclose(codes, planted, atol=1e-5)


def test_repeated_dependent_and_zero_atoms_give_the_projection():
    X, D = problem(k=4)
    awkward = np.vstack([0 * D, D, D, D[:2] + D[2:]])
    codes = omp(X, awkward, max_error=0)
    assert_allclose(codes @ awkward, X @ np.linalg.pinv(D) @ D, atol=1e-10)
    assert (np.count_nonzero(codes, axis=1) == 4).all() and not codes[:, :4].any()


def test_threads_pieces_and_sparse_output_change_nothing(monkeypatch):
    X, D = problem(5000)
    bounds = np.linspace(5, 20, len(X))
    whole = omp(X, D, max_error=bounds, n_jobs=1)
    assert_allclose(whole[-9:], omp(X[-9:], D, max_error=bounds[-9:]), atol=1e-12)
    monkeypatch.setattr(solvers, "_BRIEF_WORK", 50_000)
    codes = omp(X, D, max_error=bounds, n_jobs=2, sparse_output=True)
    assert codes.has_canonical_format
    assert_array_equal(codes.toarray(), whole)
    assert omp(X[:0], D, max_error=1, sparse_output=True).shape == (0, len(D))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs n_nonzero_coefs, max_error or both"),
        ({"n_nonzero_coefs": 0}, "whole number of at least 1"),
        ({"n_nonzero_coefs": 2.5}, "whole number of at least 1"),
        ({"max_error": -1}, "max_error must be at least 0"),
        ({"max_error": np.nan}, "max_error contains NaN"),
        ({"max_error": [1, 2]}, "max_error must have shape"),
        ({"max_error": 1, "kappa": 1}, "kappa is for the lasso"),
        ({"max_error": 1, "positive": True}, "positive is for the lasso"),
        ({"max_error": 1, "kappa": 1, "algorithm": "fpc"}, "max_error is for algorithm='omp'"),
        ({"algorithm": "active-set"}, "kappa must be a positive"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        omp(*problem(), **options)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_are_refused(value):
    X, D = problem()
    X[17, 3] = value
    with pytest.raises(ValueError, match="X contains NaN"):
        omp(X, D, n_nonzero_coefs=2)
