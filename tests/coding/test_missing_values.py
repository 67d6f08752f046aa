"""A signal with gaps is coded as if its missing features did not exist."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sdlrepro import sparse_code
from sdlrepro.coding import solvers

CODERS = [
    {"kappa": 0.5},
    {"kappa": 0.5, "positive": True},
    {"algorithm": "omp", "n_nonzero_coefs": 3},
    {"algorithm": "omp", "max_error": 2},
]


def problem(k=70, n_samples=40):
    """Signals have from a quarter of their values to all of them."""
    rng = np.random.default_rng(k)
    X, D = rng.normal(size=(n_samples, 32)), rng.normal(size=(k, 32))
    counts = np.linspace(8, 32, n_samples)[:, None]
    return X, D, rng.permuted(np.arange(32) < counts, axis=1)


def one_by_one(X, D, mask, **options):
    return np.vstack(
        [sparse_code([x[seen]], D[:, seen], **options) for x, seen in zip(X, mask, strict=True)]
    )


@pytest.mark.parametrize("k", [3, 17, 64, 90])
@pytest.mark.parametrize("options", CODERS)
def test_a_mask_is_the_same_as_leaving_the_features_out(options, k):
    X, D, mask = problem(k)
    codes = sparse_code(np.where(mask, X, np.nan), D, mask=mask, **options)
    assert_allclose(codes, one_by_one(X, D, mask, **options), atol=1e-8)


@pytest.mark.parametrize("options", CODERS)
def test_every_way_to_give_a_mask_agrees(options):
    X, D, mask = problem()
    expected = sparse_code(X, D, mask=mask, **options)
    left = np.arange(32) < 16
    for signals, observed in [
        (np.ma.masked_invalid(np.where(mask, X, np.inf)), None),
        (np.ma.array(X, mask=~mask & left), mask | left),
        (X.tolist(), mask.astype(int).tolist()),
        (np.asfortranarray(X), np.asfortranarray(mask)),
    ]:
        assert_allclose(sparse_code(signals, D, mask=observed, **options), expected, atol=1e-12)
    shared = sparse_code(X, D, mask=left, **options)
    assert_allclose(shared, sparse_code(X[:, left], D[:, left], **options), atol=1e-8)
    everything = sparse_code(X, D, mask=np.ones(32, bool), **options)
    assert_array_equal(everything, sparse_code(X, D, **options))


@pytest.mark.parametrize("options", CODERS)
def test_what_is_not_observed_gets_no_coefficient(options):
    X, D, mask = problem()
    mask[0], mask[:, 0], D[0, 1:] = False, False, 0
    D[1, 0] = 1e5  # nearly all of this atom lies in the gap
    codes = sparse_code(X, D, mask=mask, **options)
    assert not codes[0].any() and not codes[:, 0].any()
    assert_allclose(codes[1:], one_by_one(X[1:], D, mask[1:], **options), atol=1e-7)


def test_the_lasso_may_start_anywhere():
    X, D, mask = problem()
    init = np.random.default_rng(0).normal(size=(len(X), len(D)))
    expected = sparse_code(X, D, 0.5, mask=mask)
    assert_allclose(sparse_code(X, D, 0.5, mask=mask, init=init), expected, atol=1e-8)


def test_a_code_that_the_kernel_gives_up_is_solved_alone(monkeypatch):
    X, D, mask = problem()
    expected, limits = sparse_code(X, D, 0.5, mask=mask), iter([2])
    monkeypatch.setattr(solvers, "step_limit", lambda _: next(limits, 10_000))
    assert_allclose(sparse_code(X, D, 0.5, mask=mask), expected, atol=1e-8)


@pytest.mark.parametrize("options", CODERS[::2])
def test_threads_and_pieces_change_nothing(options, monkeypatch):
    X, D, mask = problem(17, 2500)
    whole = sparse_code(X, D, mask=mask, n_jobs=1, **options)
    assert_allclose(whole[-3:], one_by_one(X[-3:], D, mask[-3:], **options), atol=1e-8)
    monkeypatch.setattr(solvers, "_BRIEF_WORK", 50_000)
    assert_array_equal(sparse_code(X, D, mask=mask, n_jobs=2, **options), whole)


def test_wrong_masks_are_named():
    X, D, mask = problem()
    for signals, options, message in [
        (X, {"mask": mask.T}, r"mask must have shape \(40, 32\) or \(32,\)"),
        (X, {"mask": 0.5 * mask}, "mask must be true or 1"),
        (X, {"mask": mask, "algorithm": "fpc"}, "cannot code missing values"),
        (np.where(mask, np.nan, X), {"mask": mask}, "X contains NaN"),
        (np.where(mask, X, np.nan), {}, r"mask=~np.isnan\(X\)"),
        (list(np.ma.array(X, mask=~mask)), {}, "X has masked values"),
    ]:
        with pytest.raises(ValueError, match=message):
            sparse_code(signals, D, 0.5, **options)
