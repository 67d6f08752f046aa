"""The coders against optimality conditions in plain NumPy, and against independent solvers."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp, softmax
from sklearn.decomposition import sparse_encode
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from sdlrepro import sparse_code, supervised_code
from sdlrepro.coding import fixed_point, solvers

KINDS = ["plain", "duplicates", "near", "low rank", "zeros", "scales", "coherent", "integers"]
SEEDS = st.integers(0, 2**32 - 1)


def problem(seed, kind="plain", k=20, n=12, m=12):
    rng = np.random.default_rng(seed)
    D, X = rng.normal(size=(k, n)), rng.normal(size=(m, n))
    if kind in ("duplicates", "near"):
        D = D[rng.integers(max(k // 3, 1), size=k)] * rng.choice([-1, 1], size=(k, 1))
        D += (kind == "near") * 10 ** rng.uniform(-10, -3) * rng.normal(size=D.shape)
    if kind == "low rank":
        D = rng.normal(size=(k, 2)) @ rng.normal(size=(2, n))
    if kind == "coherent":
        D = 1 + 0.03 * D
    D /= np.linalg.norm(D, axis=1, keepdims=True)
    if kind == "zeros":
        D[::3], X[0] = 0, 0
    if kind == "scales":
        D *= 10 ** rng.uniform(-2, 1, size=(k, 1))
    if kind == "integers":  # exact ties
        D, X = np.sign(D) * (rng.random(D.shape) < 0.5), X.round()
    return X, D, rng


def violation(X, D, kappa, codes, force=0.0, positive=False):
    """How far the codes are from the optimality conditions, relative to the terms in them."""
    r = (X - codes @ D) @ D.T + force
    assert not positive or (codes >= 0).all()
    push = r if positive else np.abs(r)
    excess = np.where(codes != 0, np.abs(r - kappa / 2 * np.sign(codes)), push - kappa / 2)
    return excess.max() / (1 + np.abs(X @ D.T).max() + np.abs(force).max())


problems = {
    "seed": SEEDS,
    "kind": st.sampled_from(KINDS),
    "k": st.sampled_from([1, 2, 7, 16, 17, 40, 70]),
    "n": st.sampled_from([1, 3, 12, 35]),
    "kappa": st.sampled_from([1e-6, 1e-3, 0.15, 2.0]),
    "warm": st.booleans(),
    "positive": st.booleans(),
}


@given(**problems)
def test_lasso_is_optimal(seed, kind, k, n, kappa, warm, positive):
    X, D, rng = problem(seed, kind, k, n)
    init = rng.normal(size=(len(X), k)) if warm else None
    codes = sparse_code(X, D, kappa, init=init, positive=positive)
    assert violation(X, D, kappa, codes, positive=positive) < 1e-7


@given(**problems, lambda0=st.sampled_from([0.05, 1.0, 300.0]), shared=st.booleans())
def test_supervised_code_is_optimal(seed, kind, k, n, kappa, warm, positive, lambda0, shared):
    X, D, rng = problem(seed, kind, k, n)
    a = 5 * rng.normal(size=k if shared else (len(X), k))
    c = 3 * rng.normal(size=() if shared else len(X))
    init = rng.normal(size=(len(X), k)) if warm else None
    codes = supervised_code(X, D, a, c, lambda0=lambda0, kappa=kappa, init=init, positive=positive)
    force = expit(-(a * codes).sum(axis=1) - c)[:, None] * a / (2 * lambda0)
    assert violation(X, D, kappa, codes, force, positive) < 1e-6


@given(
    seed=SEEDS,
    kind=st.sampled_from(KINDS),
    n_heads=st.sampled_from([1, 3, 5]),
    lambda0=st.sampled_from([0.5, 300.0]),
)
def test_every_label_is_optimal_and_costed(seed, kind, n_heads, lambda0):
    X, D, rng = problem(seed, kind)
    a, c = 3 * rng.normal(size=(len(X), n_heads, len(D))), rng.normal(size=(1, n_heads))
    labels = np.arange(max(n_heads, 2))
    solved = solvers.solve_supervised(D @ D.T, X @ D.T, 0.15, lambda0, a, c, labels[None])
    for z in labels:
        codes = solved.codes[:, z]
        f = np.einsum("ihk,ik->ih", a, codes) + c
        f = np.c_[np.zeros(len(X)), f] if n_heads == 1 else f
        pulls = ((labels == z) - softmax(f, axis=1))[:, -n_heads:]
        force = np.einsum("ih,ihk->ik", pulls, a) / (2 * lambda0)
        assert violation(X, D, 0.15, codes, force) < 1e-6
        np.testing.assert_allclose(solved.pulls[:, z], pulls, atol=1e-6)
        fit = ((X - codes @ D) ** 2).sum(axis=1) + 0.15 * np.abs(codes).sum(axis=1)
        cost = (logsumexp(f, axis=1) - f[:, z]) / lambda0 + fit
        np.testing.assert_allclose(solved.costs[:, z] + (X**2).sum(axis=1), cost, atol=1e-5)


def test_lasso_agrees_with_scikit_learn():
    X, D, _ = problem(0, k=30, n=20)
    expected = sparse_encode(X, D, algorithm="lasso_lars", alpha=0.25)
    np.testing.assert_allclose(sparse_code(X, D, 0.5), expected, atol=1e-8)


@pytest.mark.parametrize("warm", [False, True])
def test_fixed_point_continuation_agrees_with_the_active_set(warm):
    X, D, rng = problem(1)
    a, c = rng.normal(size=(len(X), len(D))), rng.normal(size=len(X))
    options = {"algorithm": "fpc", "init": rng.normal(size=a.shape) if warm else None}
    np.testing.assert_allclose(sparse_code(X, D, 0.5, **options), sparse_code(X, D, 0.5), atol=1e-6)
    np.testing.assert_allclose(
        supervised_code(X, D, a, c, lambda0=0.7, kappa=0.5, **options),
        supervised_code(X, D, a, c, lambda0=0.7, kappa=0.5),
        atol=1e-6,
    )


def test_blocks_layouts_and_dtypes_give_the_same_codes():
    _, D, rng = problem(3)
    X = rng.integers(0, 255, size=(2100, 12), dtype=np.uint8)
    a, c = rng.normal(size=(len(X), len(D))), rng.normal(size=len(X))
    a.flags.writeable = False
    whole = supervised_code(np.asfortranarray(X), D, a, c, lambda0=0.1, kappa=30)
    tail = supervised_code(X[-60:].astype(float), D, a[-60:], c[-60:], lambda0=0.1, kappa=30)
    np.testing.assert_allclose(whole[-60:], tail, atol=1e-8)
    assert sparse_code(X[:0], D, 1).shape == (0, len(D))


@pytest.mark.parametrize("algorithm", ["active-set", "fpc"])
def test_positive_codes_agree_with_scikit_learn(algorithm):
    X, D, _ = problem(6)
    expected = Lasso(
        0.25 / X.shape[1], fit_intercept=False, positive=True, tol=1e-12, max_iter=9999
    )
    codes = sparse_code(X, D, 0.5, positive=True, algorithm=algorithm)
    np.testing.assert_allclose(codes, expected.fit(D.T, X.T).coef_, atol=1e-6)


@pytest.mark.parametrize("supervised", [False, True])
def test_threads_precision_and_sparse_output_give_the_same_codes(supervised):
    X, D, rng = problem(7, m=1300)
    head = {"a": rng.normal(size=(len(X), len(D))), "c": 0.2, "lambda0": 2}
    code = partial(supervised_code, **head) if supervised else sparse_code
    code = partial(code, X.astype(np.float32), D, kappa=0.5)
    dense = code(n_jobs=1)
    assert type(dense) is np.ndarray and dense.dtype == code().dtype == np.float64
    np.testing.assert_array_equal(code(n_jobs=3), dense)
    for dtype, tolerance in [(np.float64, 0), ("float32", 1e-4)]:
        compact = code(sparse_output=True, dtype=dtype, n_jobs=2)
        assert isinstance(compact, csr_array) and compact.has_canonical_format
        assert compact.dtype == code(dtype=dtype).dtype == dtype and compact.data.all()
        np.testing.assert_allclose(compact.toarray(), dense, atol=tolerance, rtol=0)


def test_no_signals_give_an_empty_sparse_result():
    assert sparse_code(np.empty((0, 2)), np.eye(2), 1, sparse_output=True).shape == (0, 2)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_codes_scale_with_the_signals(scale):
    X, D, _ = problem(4)
    codes = sparse_code(scale * X, D, scale * 0.3)
    np.testing.assert_allclose(codes / scale, sparse_code(X, D, 0.3), atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[np.nan, 1]]}, "X contains NaN"),
        ({"X": [[np.inf, 1]], "components": [[0, 1], [0, 1]]}, "X contains NaN"),
        ({"X": [[1, 2, 3]]}, r"shapes are \(1, 3\)"),
        ({"X": [["a", "b"]]}, "real numbers"),
        ({"components": [[np.inf, 0], [0, 1]]}, "components contains"),
        ({"components": np.zeros((9000, 2))}, "the limit is 8192"),
        ({"kappa": 0}, "kappa must be a positive"),
        ({"lambda0": np.nan}, "lambda0 must be a positive"),
        ({"a": [1, 2, 3]}, "a must have shape"),
        ({"init": [[1]]}, "init must have shape"),
        ({"dtype": int}, "dtype must be float64 or float32"),
        ({"dtype": "double precision"}, "dtype must be float64 or float32"),
        ({"X": [[1e200, 1]], "dtype": np.float32}, "too large"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"algorithm": "lars"}, "algorithm must be one of"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"X": [[1, 2]], "components": np.eye(2), "a": [1, 1], "c": 0, "lambda0": 1, "kappa": 1}
    with pytest.raises(ValueError, match=message):
        supervised_code(**good | change)


@pytest.mark.parametrize("algorithm", ["active-set", "fpc"])
def test_an_iteration_limit_warns(monkeypatch, algorithm):
    monkeypatch.setattr(solvers, "_STEPS_PER_ATOM", 0)
    monkeypatch.setattr(fixed_point, "_MAX_ITERATIONS", 2)
    X, D, _ = problem(5)
    with pytest.warns(ConvergenceWarning):
        sparse_code(X, D, 0.1, algorithm=algorithm)
