"""Eq. (8) and its gradient, against plain NumPy and finite differences through re-solved codes."""

import numpy as np
import pytest
from scipy.special import logsumexp

from sdlrepro import sparse_code
from sdlrepro.learning.adam import Adam
from sdlrepro.learning.fixed_codes import FixedCodes
from sdlrepro.learning.model import Model, Penalties, code_labels
from sdlrepro.learning.objective import add_ridge, data_loss, labels_to_code
from sdlrepro.learning.path import best_gamma, follow_path
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.stochastic import _favouring_doubts, descend_stochastically
from sdlrepro.learning.task import Samples, State, Task, unweighted
from sdlrepro.learning.task_driven import task_driven_loss

PENALTIES = Penalties(kappa=0.2, lambda0=2.5, lambda2=0.3)
FORMS = pytest.mark.parametrize(
    ("bilinear", "n_classes"), [(False, 2), (True, 2), (False, 4), (True, 3)]
)


def problem(bilinear, n_classes, m=14, n=7, k=9):
    rng = np.random.default_rng(0)
    atoms, heads = rng.normal(size=(k, n)), 1 if n_classes == 2 else n_classes
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    weights = rng.normal(size=(heads, k, n) if bilinear else (heads, k))
    model = Model(atoms, weights, rng.normal(size=heads))
    return model, rng.normal(size=(m, n)) / 2, np.arange(m) % n_classes, rng


def plain_energy(model, X, y, mu):
    """Eq. (8), written out sample by sample."""
    kappa, lambda0, lambda2 = PENALTIES
    energy = lambda2 * ((model.weights**2).sum() + (model.bias**2).sum())
    for x, label, codes in zip(X, y, code_labels(model, X, PENALTIES).codes, strict=True):
        costs = []
        for z, code in enumerate(codes):
            f = (
                model.weights @ x if model.weights.ndim == 3 else model.weights
            ) @ code + model.bias
            loss = np.log1p(np.exp(-(2 * z - 1) * f[0])) if len(f) == 1 else logsumexp(f - f[z])
            fit = ((x - code @ model.atoms) ** 2).sum() + kappa * np.abs(code).sum()
            costs.append(loss + lambda0 * fit)
        energy += mu * logsumexp(costs[label] - np.array(costs)) + (1 - mu) * costs[label]
    return energy


def with_codes_fixed(state, task, mu):
    fixed = FixedCodes(state.model, state.penalties, task, mu)

    def objective(model):
        point = fixed.at(model)
        return point.energy, Model(**fixed.by_atoms(point), **fixed.by_theta(point))

    return objective


def assert_is_gradient(gradient, model, energy, rng):
    for block in range(3):
        direction = rng.normal(size=model[block].shape)
        ahead, behind = model.copy(), model.copy()
        ahead[block][...] += 1e-6 * direction
        behind[block][...] -= 1e-6 * direction
        slope = (energy(ahead) - energy(behind)) / 2e-6
        assert np.vdot(gradient[block], direction) == pytest.approx(slope, rel=1e-5)


@FORMS
@pytest.mark.parametrize("mu", [0, 0.6, 1])
def test_gradient_matches_finite_differences(bilinear, n_classes, mu):
    model, X, y, rng = problem(bilinear, n_classes)
    solved = code_labels(model, X, PENALTIES, labels_to_code(y, mu))
    value, gradient, _ = data_loss(model, X, y, solved, PENALTIES.lambda0, mu, np.ones(len(X)))
    value += add_ridge(model, gradient, PENALTIES.lambda2)
    assert value == pytest.approx(plain_energy(model, X, y, mu))
    assert_is_gradient(gradient, model, lambda m: plain_energy(m, X, y, mu), rng)


@FORMS
@pytest.mark.parametrize("mu", [0, 0.6])
def test_both_solvers_see_the_same_energy(bilinear, n_classes, mu, monkeypatch):
    model, X, y, rng = problem(bilinear, n_classes)
    task = Task(unweighted(X, y), n_classes)
    objective = with_codes_fixed(State(model, PENALTIES, 0.35), task, mu)
    value, gradient = objective(model)
    assert value == pytest.approx(plain_energy(model, X, y, mu))
    assert_is_gradient(gradient, model, lambda m: plain_energy(m, X, y, mu), rng)
    elsewhere = Model(*(1.1 * block for block in model))
    assert_is_gradient(objective(elsewhere)[1], elsewhere, lambda m: objective(m)[0], rng)

    seen = []
    monkeypatch.setattr(Adam, "step", lambda _, gradient, rates: seen.append(gradient))
    steps = descend_stochastically(State(model, PENALTIES, 0.35), task, Settings(), mu, 1, rng)
    assert next(steps) * len(X) == pytest.approx(value)
    for block, expected in zip(seen[0], gradient, strict=True):
        np.testing.assert_allclose(block, expected, atol=1e-7)


@FORMS
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_sdl_g_descends(bilinear, n_classes):
    model, X, y, rng = problem(bilinear, n_classes)
    task, before = Task(unweighted(X, y), n_classes), plain_energy(model, X, y, 0)
    for solver, steps in [("stochastic", 150), ("batch", 15)]:
        settings = Settings(
            4, 0.2, "sdl-g", solver=solver, lambda0=2.5, lambda2=0.3, max_iter=steps
        )
        [end] = follow_path(State(model.copy(), PENALTIES, 0.35), task, settings, rng)
        assert plain_energy(end.model, X, y, 0) < 0.7 * before
        assert np.linalg.norm(end.model.atoms, axis=1).max() < 1 + 1e-9
    assert (np.diff(end.objective) <= 1e-12).all()


def test_smooth_steps_leave_alone_a_direction_in_which_no_signal_varies():
    model, X, y, rng = problem(False, 2, m=200)
    X[:, 0], model.atoms[:, 0] = 0.3, 0
    model.atoms[...] /= np.linalg.norm(model.atoms, axis=1, keepdims=True)
    for smooth in (False, True):
        settings, state = (
            Settings(mu=1, max_iter=30, smooth_steps=smooth),
            State(model.copy(), PENALTIES, 0.1),
        )
        [end] = follow_path(state, Task(unweighted(X, y), 2), settings, rng)
        assert (np.abs(end.model.atoms[:, 0]).max() < 1e-6) == smooth
        assert plain_energy(end.model, X, y, 1) < 0.9 * plain_energy(model, X, y, 1)


def test_importance_sampling_is_unbiased():
    rng = np.random.default_rng(0)
    doubts, values = rng.random(50) ** 8, rng.random(50)
    draws = _favouring_doubts(doubts, 16, 0.7, rng)
    batches = [next(draws) for _ in range(3000)]
    assert np.mean([w @ values[rows] for rows, w in batches]) == pytest.approx(values.sum(), 0.01)
    counts = np.bincount(np.concatenate([rows for rows, _ in batches]))
    assert counts[doubts.argmax()] > 5 * counts[doubts.argmin()]


def test_gamma_minimises_its_loss_and_is_bounded():
    model, X, _, _ = problem(False, 2, m=60)
    costs = PENALTIES.lambda0 * code_labels(model, X, PENALTIES).costs
    state, separable = State(model, PENALTIES, 0.35), costs.argmin(axis=1)
    assert best_gamma(state, unweighted(X, separable)) == pytest.approx(2, abs=1e-3)

    y = np.where(np.arange(60) % 4 == 0, 1 - separable, separable)
    leads, grid = (costs[:, 0] - costs[:, 1]) * (2 * y - 1), np.linspace(0.5, 2, 1501)
    expected = grid[np.log1p(np.exp(-np.outer(grid, leads))).sum(axis=1).argmin()]
    assert 0.5 < expected < 2
    assert best_gamma(state, unweighted(X, y)) == pytest.approx(expected, abs=2e-3)


@FORMS
@pytest.mark.parametrize("mu", [0.6, 1])
def test_the_task_driven_gradient_matches_finite_differences(bilinear, n_classes, mu):
    model, X, y, rng = problem(bilinear, n_classes)
    weights = rng.uniform(0.5, 2, len(X))

    def energy(model):
        codes = sparse_code(X, model.atoms, PENALTIES.kappa)
        terms = (
            np.einsum("hkn,in,ik->ih", model.weights, X, codes)
            if bilinear
            else codes @ model.weights.T
        )
        f = np.c_[np.zeros((len(X), int(n_classes == 2))), terms + model.bias]
        fit = ((X - codes @ model.atoms) ** 2).sum(axis=1) + PENALTIES.kappa * abs(codes).sum(
            axis=1
        )
        return weights @ (logsumexp(f, axis=1) - f[range(len(X)), y] + (1 - mu) * 2.5 * fit)

    value, gradient, _ = task_driven_loss(model, Samples(X, y, weights), PENALTIES, mu)
    assert value == pytest.approx(energy(model))
    assert_is_gradient(gradient, model, energy, rng)


def test_a_weight_of_two_is_the_sample_twice():
    model, X, y, _ = problem(True, 3)
    counts = np.arange(len(X)) % 3 + 1
    weighted, repeated = (
        with_codes_fixed(State(model, PENALTIES, 0), Task(samples, 3), 0.6)(model)
        for samples in (
            Samples(X, y, 1.0 * counts),
            unweighted(X.repeat(counts, 0), y.repeat(counts)),
        )
    )
    assert weighted[0] == pytest.approx(repeated[0])
    np.testing.assert_allclose(weighted[1].atoms, repeated[1].atoms, atol=1e-9)
