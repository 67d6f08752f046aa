"""The fused kernel against plain NumPy and the exact coder, and its gradient."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import oracle
import pytest

from sdlrepro.data.units import Units
from sdlrepro.learning.dictionary import gaussian_atoms
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.cutting import centred_patches
from sdlrepro.pooled.dictionaries import Dictionary, joint_job
from sdlrepro.pooled.encoder import RIDGE
from sdlrepro.pooled.features import MAIN, Extractor, Pool
from sdlrepro.pooled.geometry import Scale, Shape
from sdlrepro.pooled.kernel import find_peaks, sum_codes
from sdlrepro.pooled.levels import Batch, Leveller
from sdlrepro.pooled.pooling import MeanCodes
from sdlrepro.pooled.recipes import PooledSettings, choose_recipe
from sdlrepro.pooled.supervision import Softmax, gradient_of
from sdlrepro.pooled.training import Trainer
from sdlrepro.pooled.views import View
from sdlrepro.pooled.whitening import NO_WHITENING

SHAPES = [(1, 1, 1), (1, 70, 1), (1, 23, 3), (31, 2, 2), (9, 14, 1), (12, 7, 3)]


def random_whitening(n_values, rng):
    """It doubles some directions, so that even a faint patch may have a code."""
    axes = np.linalg.qr(rng.normal(size=(n_values, n_values)))[0]
    return ((axes * rng.choice([0.1, 0.1, 0.5, 2], n_values)) @ axes.T).astype(np.float32)


def job_for(image, scale, atoms, kappa, floor, counts, whitening=NO_WHITENING):
    dictionary = Dictionary(scale, View(0, image.shape[2]), atoms, kappa, floor, whitening)
    grid = scale.grid(image.shape[1])
    tilings = tuple(MeanCodes(count).tiling(dictionary) for count in counts)
    return grid, joint_job([dictionary], Batch(image[None], *[None] * 5), grid, tilings)


@pytest.mark.parametrize("seed", range(60))
def test_the_kernel_agrees_with_the_oracle(seed):
    rng = np.random.default_rng(seed)
    shape, k = Shape(*SHAPES[seed % len(SHAPES)]), rng.choice([1, 5, 16, 70, 512])
    scale = Scale(shape, *(int(rng.choice(own)) for own in ([1, 2, 5, 9], [1, 2, 3], [1, 2], 2)))
    if shape.is_series:
        shape = shape._replace(width=shape.width + rng.choice([0, 17, -shape.width // 2 + 1]))
    image = rng.normal(size=shape).cumsum(axis=1).astype(np.float32)
    image[:, : shape.width // 3] = 0
    atoms = gaussian_atoms(k, shape.n_channels * np.prod(scale.taps), rng)
    whitening = random_whitening(atoms.shape[1], rng) if seed % 5 < 2 else NO_WHITENING
    grid, job = job_for(image, scale, atoms, 0.5, 0.4, (1, 3, 6), whitening)
    job = job._replace(known=rng.random(job.known.shape) < 0.9)

    for [found], expected in zip(sum_codes(job, True), oracle.sums(image, grid, job), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-4, rtol=1e-3)
    n_windows = 10 if shape.is_series else 46
    np.testing.assert_allclose(job.windows[0].sum(axis=0)[:n_windows], 1, rtol=1e-5)
    places = np.arange(len(grid))
    patches = centred_patches(job.samples, job.patching, 0 * places, places)
    expected, _, norms = oracle.prepare(oracle.cut(image, grid), 0.4)
    np.testing.assert_allclose(patches, expected * np.sqrt(norms**2 + 0.4), atol=1e-4)

    expected = (expected @ whitening if whitening.size else expected) * job.known.T @ atoms.T
    [peaks] = find_peaks(job._replace(cells=places % 3, kappa=0), 3).by_atom
    expected = [expected[cell::3].max(axis=0, initial=0) for cell in range(3)]
    np.testing.assert_allclose(peaks, expected, atol=2e-4)


def test_a_code_that_needs_more_atoms_is_the_minimiser_on_sixteen():
    rng, scale = np.random.default_rng(0), Scale(Shape(9, 9, 1), 9, 1, 9, False)
    image, D = rng.normal(size=(9, 9, 1)).astype(np.float32), gaussian_atoms(200, 81, rng)
    code = sum_codes(job_for(image, scale, D, 0.01, 0, (1,))[1], False).by_window[0, :200, 0]
    x = image.ravel() - image.mean()
    residual = D @ (x / np.linalg.norm(x) - code @ D) - RIDGE * code
    assert np.count_nonzero(code) == 16 and code.min() == 0 and residual.max() > 0.01
    np.testing.assert_allclose(residual[code > 0], 0.005, atol=1e-5)


@pytest.mark.slow
def test_no_result_depends_on_memory_that_was_never_written():
    # The C library fills new memory with this byte's complement, so 0x81 makes every float huge.
    script, printed = Path(__file__).with_name("poisoned.py"), set()
    for byte in ("255", "129"):
        surroundings = os.environ | {"MALLOC_PERTURB_": byte}
        printed.add(subprocess.check_output([sys.executable, script], env=surroundings, text=True))
    assert len(printed) == 1 and len(printed.pop().split()) > 20


@pytest.mark.parametrize("shape", [Shape(1, 40, 2), Shape(9, 11, 2)])
@pytest.mark.slow
def test_the_gradient_of_the_loss_agrees_with_finite_differences(shape, monkeypatch):
    # In float64 throughout, a step can be short enough to leave every support as it is.
    monkeypatch.setattr(Leveller.__call__, "__defaults__", (np.float64,))
    rng, dictionaries = np.random.default_rng(0), []
    names, views = ("mean 6",), [View(0, shape.n_channels, False), View(0, 1, shape.is_series)]
    inputs, y = rng.normal(size=(4, *shape)), np.array([0, 1, 2, 0])
    if shape.is_series:
        names = ("mean 2", "mean 16", "largest", "loudness", "closest", "loudest", "frequency")
        inputs[0, 0, 5:25] = inputs[1, 0, :, 1] = np.nan
    scales = [Scale(shape, 4, 1, 1, True), Scale(shape, 5, 2, 1, False)]
    for scale, view in zip(scales, views, strict=True):
        atoms = gaussian_atoms(20, view.n_channels * np.prod(scale.taps), rng)
        whitening = random_whitening(atoms.shape[1], rng) if view.n_channels > 1 else NO_WHITENING
        whitening = (whitening + whitening.T).astype(float) / 2
        dictionaries.append(Dictionary(scale, view, atoms, 0.2, 0.5, whitening))
    leveller = Leveller(Units(*np.array([[0], [1], [-9], [9]])), "spread")
    extractor = Extractor(shape, leveller, {MAIN: dictionaries}, tuple(map(Pool, names)))
    n = extractor.n_features
    head = Softmax(rng.normal(size=(3, n)), rng.normal(size=3), rng.random(n) / 9, rng.random(n))
    samples = Samples(inputs, y, np.linspace(0.5, 2, len(y)))

    def loss(index, change):
        moved = [*dictionaries]
        moved[index] = replace(moved[index], atoms=moved[index].atoms + change)
        return gradient_of(replace(extractor, banks={MAIN: moved}), head, samples).loss

    *by_atoms, by_slopes, by_bias = gradient_of(extractor, head, samples).gradients
    steps = 1e-7 * rng.normal(size=(3, n)), 1e-7 * rng.normal(size=3)
    moved = head._replace(slopes=head.slopes + steps[0], bias=head.bias + steps[1])
    change = gradient_of(extractor, moved, samples).loss - loss(0, 0)
    assert np.vdot(by_slopes, steps[0]) + by_bias @ steps[1] == pytest.approx(change, rel=1e-4)
    for index, gradient in enumerate(by_atoms):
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
        ((32, 32, 3), [3, 5]),
        ((128, 200, 3), [5, 9, 18, 36]),
    ],
)
def test_sizes_adapt_to_the_input_and_patches_cover_it(shape, sizes):
    recipe = choose_recipe(np.broadcast_to(0.0, (20_000, *shape)), None, PooledSettings())
    scales = list(dict.fromkeys(slot.scale for slot in recipe.banks[MAIN]))
    assert [scale.size for scale in scales] == sizes
    for grid in (scale.grid(shape[1]) for scale in scales):
        assert grid.spread(np.ones((1, len(grid)))).min() > 0


def test_a_team_of_dictionaries_gives_the_features_of_each_alone():
    inputs = np.random.default_rng(0).normal(size=(6, 1, 50, 3)).cumsum(axis=2) + np.arange(3)
    inputs[1, 0, 10:30, 1] = np.nan
    extractor = Trainer(inputs, None, PooledSettings(), 0, None, False).learn_dictionaries()
    assert len(list(extractor.code(inputs, in_teams=True))) < len(extractor.dictionaries) / 2
    together, alone = extractor.features(inputs), extractor.pool(extractor.code(inputs))
    for pool in extractor.pools:
        np.testing.assert_allclose(together[pool], alone[pool], atol=1e-6)
