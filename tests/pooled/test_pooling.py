"""The fused kernel against plain NumPy and the exact coder, and its gradient."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from sdlrepro.coding.solvers import solve_lasso
from sdlrepro.learning.dictionary import gaussian_atoms
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.features import Extractor, PatchCoder, Units
from sdlrepro.pooled.head import Head
from sdlrepro.pooled.kernel import pool_codes
from sdlrepro.pooled.rounds import RIDGE
from sdlrepro.pooled.scales import Scale, Shape, plan_scales, usual_sizes
from sdlrepro.pooled.supervision import hinge_loss


def plain_patches(image, scale):
    """(n_patches, channels, values), cut one value at a time."""
    box = [min(scale.spacing, side) for side in image.shape[:2]]
    smooth = ndimage.uniform_filter(image, [*box, 1], mode="nearest")
    patches = []
    for centre in zip(*scale.positions, strict=True):
        rows, columns = (
            np.clip(at + scale.spacing * np.arange(n) - (n - 1) * scale.spacing // 2, 0, side - 1)
            for at, n, side in zip(centre, scale.taps, image.shape, strict=False)
        )
        patches.append(smooth[np.ix_(rows, columns)].reshape(-1, image.shape[2]).T)
    return np.array(patches)


@settings(max_examples=60)
@given(
    shape=st.sampled_from([(1, 1, 1), (1, 70, 1), (1, 23, 3), (31, 1, 2), (9, 14, 1), (12, 7, 3)]),
    n_taps=st.sampled_from([1, 2, 5, 9]),
    spacing=st.sampled_from([1, 2, 3]),
    stride=st.sampled_from([1, 2]),
    staggered=st.booleans(),
    k=st.sampled_from([1, 5, 16, 70]),
    seed=st.integers(0, 1000),
)
def test_pooled_codes_are_those_of_the_exact_coder(
    shape, n_taps, spacing, stride, staggered, k, seed
):
    rng, scale = (
        np.random.default_rng(seed),
        Scale(Shape(*shape), n_taps, spacing, stride, staggered, 3),
    )
    image = rng.normal(size=shape).cumsum(axis=1).astype(np.float32)
    image[:, : shape[1] // 3] = 0
    patches = plain_patches(image, scale).astype(float)
    levels = patches.mean(axis=2)
    X = (patches - levels[..., None]).reshape(len(patches), -1)
    X /= np.sqrt((X**2).sum(axis=1, keepdims=True) + 0.4)
    D = gaussian_atoms(k, X.shape[1], rng)
    codes = solve_lasso(D @ D.T + RIDGE * np.eye(k), X @ D.T, 0.5, None, True).codes[:, 0]
    parts = np.maximum(np.stack([levels, -levels], axis=2), 0).reshape(len(X), -1)

    [pooled] = pool_codes(scale.lay_out(image[None]), scale.patching, D, 0.5, 0.4)
    assert np.count_nonzero(codes, axis=1).max() <= 16
    np.testing.assert_allclose(pooled, np.c_[codes, parts].T @ scale.patching.windows, atol=2e-5)
    np.testing.assert_allclose(scale.patching.windows.sum(axis=0)[: scale.n_pools], 1, rtol=1e-5)


def test_a_code_that_needs_more_atoms_is_the_minimiser_on_sixteen():
    rng, scale = np.random.default_rng(0), Scale(Shape(9, 9, 1), 9, 1, 9, False, 1)
    image, D = rng.normal(size=(1, 9, 9, 1)).astype(np.float32), gaussian_atoms(200, 81, rng)
    code = pool_codes(scale.lay_out(image), scale.patching, D, 0.01, 0)[0, :200, 0]
    x = image.ravel() - image.mean()
    residual = D @ (x / np.linalg.norm(x) - code @ D) - RIDGE * code
    assert np.count_nonzero(code) == 16 and code.min() == 0 and residual.max() > 0.01
    np.testing.assert_allclose(residual[code > 0], 0.005, atol=1e-5)


@pytest.mark.parametrize("shape", [Shape(1, 40, 2), Shape(9, 11, 1)])
def test_the_gradient_of_the_loss_agrees_with_finite_differences(shape, monkeypatch):
    # In float64 throughout, a step can be short enough to leave every support as it is.
    monkeypatch.setattr(Units, "standardise", lambda _, inputs: inputs)
    rng, coders = np.random.default_rng(0), []
    for scale in (Scale(shape, 4, 1, 1, True, 2), Scale(shape, 5, 2, 1, False, 2)):
        vars(scale)["patching"] = scale.patching._replace(
            windows=scale.patching.windows.astype(float)
        )
        atoms = gaussian_atoms(20, shape.n_channels * np.prod(scale.taps), rng)
        coders.append(PatchCoder(scale, atoms, 0.2, 0.5))
    extractor = Extractor(Units(0, 1), coders)
    n, squared = extractor.n_features, rng.normal(size=(3, 6, 6))
    squared += squared.transpose(0, 2, 1)
    head = Head(rng.random(n) / 9, *rng.normal(size=(2, 6, n)), squared, rng.normal(size=3))
    head = head._replace(linear=head.linear[:3])
    inputs, y = rng.normal(size=(4, *shape)), np.array([0, 1, 2, 0])

    def loss(index, change):
        moved = [*coders]
        moved[index] = replace(coders[index], atoms=coders[index].atoms + change)
        return hinge_loss(
            replace(extractor, coders=moved), head, Samples(inputs, y, np.linspace(0.5, 2, len(y)))
        )[0]

    for index, gradient in enumerate(
        hinge_loss(extractor, head, Samples(inputs, y, np.linspace(0.5, 2, len(y))))[1]
    ):
        for step in 1e-8 * rng.normal(size=(3, *gradient.shape)):
            expected = (loss(index, step) - loss(index, -step)) / 2
            assert abs(expected) > 1e-11
            assert np.vdot(gradient, step) == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [
        ((1, 2, 1), [2]),
        ((1, 150, 1), [9, 18, 36, 72, 144]),
        ((16, 16, 1), [3, 5, 7]),
        ((28, 23, 1), [5, 9]),
        ((128, 200, 3), [5, 9, 18, 36]),
    ],
)
def test_sizes_adapt_to_the_input_and_patches_cover_it(shape, sizes):
    scales = plan_scales(Shape(*shape), usual_sizes(Shape(*shape)), 10**6)
    assert [scale.size for scale in scales] == sizes
    for scale in scales:
        assert scale.spread(np.ones((1, len(scale.positions[0])))).min() > 0
