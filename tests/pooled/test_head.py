import numpy as np
import pytest
from scipy import signal
from sklearn import linear_model
from sklearn.svm import LinearSVC

from sdlrepro.pooled import svm
from sdlrepro.pooled.best_place import BestPlaces
from sdlrepro.pooled.features import Pool
from sdlrepro.pooled.heads import Centred, Head
from sdlrepro.pooled.products import Products, products, project
from sdlrepro.pooled.ridge import KernelRidge, Ridge
from sdlrepro.pooled.svm_head import Principal
from sdlrepro.pooled.targets import Labels

POOL = Pool("mean 1")


def plain_products(u):
    """Each quarter's Σuuᵀ, whole."""
    n, count = len(u), round(u.shape[1] ** 0.5)
    outer = (u[..., None] * u[..., None, :]).reshape(n, count, count, -1)
    halves = [range((count + 1) // 2), range(count // 2, count)][:count]
    quarters = np.array([outer[:, down][:, :, across] for down in halves for across in halves])
    return np.hstack(quarters.sum(axis=(2, 3))) / np.sqrt(quarters[:, 0, ..., 0].size)


@pytest.mark.parametrize("n_places", [1, 16, 49])
@pytest.mark.parametrize("rank", [1, 15, 16, 33])
def test_packed_products_have_the_inner_products_of_the_plain_ones(n_places, rank):
    u = np.random.default_rng(0).normal(size=(5, n_places, rank)).astype(np.float32)
    packed, plain = products(u), plain_products(u)
    np.testing.assert_allclose(packed @ packed.T, plain @ plain.T, rtol=1e-3)


def test_a_neighbourhood_is_projected_as_a_convolution_would():
    rng = np.random.default_rng(0)
    maps, axes = rng.normal(size=(2, 3, 5, 5)), rng.normal(size=(3, 2, 2, 4))
    u, norms = project(maps.reshape(2, -1), axes)
    expected = signal.correlate(maps[1], axes[..., 3], "valid").ravel()
    np.testing.assert_allclose((u * norms)[1, :, 3], expected)


@pytest.mark.parametrize(
    ("kind", "shapes"),
    [
        (Centred, [72]),
        (Products, [72, (72, 1, 1, 6)]),
        (Products, [72, (2, 2, 2, 19)]),
        (BestPlaces, [(5, 4, 8), (5, 4)]),
    ],
)
def test_a_heads_slopes_agree_with_finite_differences(kind, shapes):
    normal = np.random.default_rng(0).standard_normal
    expansion, features, step = kind(*map(normal, shapes)), normal((40, 72)), normal((40, 72)) / 1e6
    head, by_scores = (
        Head(POOL, expansion, normal((3, expansion.expand(step).shape[1]))),
        normal((40, 3)),
    )
    changes = (head.scores({POOL: features + step}) - head.scores({POOL: features - step})) / 2
    found = np.vecdot(head.trace_back({POOL: features}, by_scores), step)
    np.testing.assert_allclose(found, np.vecdot(by_scores, changes), rtol=1e-5)


@pytest.mark.parametrize(("shorten", "n_windows"), [(False, 1), (True, 1), (False, 5), (True, 5)])
def test_the_head_is_scikit_learns_svm_on_the_plain_products(shorten, n_windows, monkeypatch):
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-5)
    monkeypatch.setattr(svm, "_LARGE_PIECE", 70)
    rng, rows = np.random.default_rng(0), np.arange(200)
    features = rng.normal(size=(300, 5 if n_windows == 1 else 25)).astype(np.float32)
    y = (features[:, 0] * features[:, 1] > 0) + (features[:, 2] > 0).astype(int)
    axes, weights = (
        Principal.of(np.arange(300), features).axes(n_windows, 300, 3),
        rng.uniform(0.3, 2, 300),
    )
    signs = Labels(y, weights, np.arange(300), 3).targets(0).values
    z, *vectors = axes.coordinates(features)
    design, duals = svm.Design(z, tuple(vectors)), np.zeros((300, 3), np.float32)
    assert len(design.vectors) == (1 if n_windows == 1 else 2)
    solved = design.shortened() if shorten else design
    scores = solved.scores(
        svm.solve_duals(solved, signs, 0.5 / weights, rows, duals, rng), np.arange(300)
    )
    plain = np.hstack([design.linear, *map(plain_products, design.vectors)])
    peer = LinearSVC(C=1, fit_intercept=False, tol=1e-8).fit(plain[rows], y[rows], weights[rows])
    np.testing.assert_allclose(scores, peer.decision_function(plain), atol=2e-3)
    heads, intercepts = axes.heads(POOL, design, design.weights(duals))
    found = sum(head.scores({POOL: features}) for head in heads) + intercepts
    np.testing.assert_allclose(found, scores, atol=1e-3)


@pytest.mark.parametrize("groups", [np.arange(40), np.arange(40) // 3, np.arange(40) // 15])
def test_the_held_out_scores_are_those_of_scikit_learns_ridge_without_the_group(groups):
    rng, y = np.random.default_rng(0), np.arange(40) % 3
    design, weights = rng.normal(size=(40, 8)) + 2, rng.uniform(0.2, 3, 40)
    targets, copies = Labels(y, weights, groups, 3).targets(0), rng.normal(size=(40, 8))
    ridge, signs = Ridge(design, targets), targets.values
    scores, of_copies = ridge.held_out(0.7), ridge.held_out_copies(0.7, copies, np.arange(40))
    for held in (groups == group for group in np.unique(groups)):
        peer = linear_model.Ridge(0.7).fit(design[~held], signs[~held], weights[~held])
        np.testing.assert_allclose(scores[held], peer.predict(design[held]), atol=1e-9)
        np.testing.assert_allclose(of_copies[held], peer.predict(copies[held]), atol=1e-9)
    slopes, bias = ridge.solve(0.7)
    np.testing.assert_allclose(
        design @ slopes + bias, peer.fit(design, signs, weights).predict(design)
    )


@pytest.mark.parametrize("only", [None, 0.3])
def test_the_ridge_on_a_kernel_is_the_ridge_on_its_design(only):
    rng = np.random.default_rng(0)
    design, copies = rng.normal(size=(30, 50)) / 7, rng.normal(size=(4, 50)) / 7
    groups, owners = np.r_[np.arange(15), np.arange(15) // 3 + 15], np.array([3, 3, 18, 29])
    targets = Labels(np.arange(30) % 3, rng.uniform(0.5, 2, 30), groups, 3).targets(0)
    plain, dual = Ridge(design, targets), KernelRidge(design @ design.T, targets, only)
    np.testing.assert_allclose(dual.held_out(0.3), plain.held_out(0.3), atol=1e-3)
    (slopes, bias), (duals, dual_bias) = plain.solve(0.3), dual.solve(0.3)
    np.testing.assert_allclose(
        np.r_[design.T @ duals, [dual_bias]], np.r_[slopes, [bias]], atol=1e-3
    )
    found = dual.held_out_copies(0.3, copies @ design.T, owners)
    np.testing.assert_allclose(found, plain.held_out_copies(0.3, copies, owners), atol=1e-3)
