"""`SparseCoding`, and the kernels built on its codes."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import orthogonal_mp
from sklearn.svm import SVC

from sdlrepro import SDLClassifier, SparseCoding, fisher_kernel, product_kernel, sparse_code
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.learning import logistic

COSTS = {"l1": np.abs, "log": lambda a: np.log(1 + a**2), "l0": lambda a: a != 0}
X = np.random.default_rng(0).laplace(size=(120, 6)) @ np.random.default_rng(1).normal(size=(6, 6))


@pytest.mark.parametrize("penalty", COSTS)
@pytest.mark.parametrize("update", ["bcd", "dual"])
@pytest.mark.slow
def test_fit_and_transform_lower_the_same_energy(penalty, update):
    options = {"norm_bound": 4, "dictionary_update": update, "tol": 3e-3}
    coder = SparseCoding(10, 3, penalty, 0, **options).fit(X)
    codes = coder.transform(X)
    energy = (
        ((X - coder.inverse_transform(codes)) ** 2).sum() + 3 * COSTS[penalty](codes).sum()
    ) / 120
    assert coder.score(X) == pytest.approx(-energy)
    assert energy == pytest.approx(coder.objective_history_[-1], rel=0.03)
    assert energy < 0.95 * coder.objective_history_[0]
    assert (coder.components_**2).sum(axis=1).max() == pytest.approx(4)


@pytest.mark.parametrize("penalty", COSTS)
@pytest.mark.slow
def test_threads_change_nothing_and_other_options_only_the_form(penalty):
    many = np.tile(X, (10, 1))
    make = partial(SparseCoding, 32, 3, penalty, 0, batch_size=1200, tol=0.3)
    few = many[: 1100 if penalty == "l1" else 40]
    plain, threaded = make().fit(few), make(n_jobs=2, sparse_output=True).fit(few)
    np.testing.assert_array_equal(threaded.components_, plain.components_)
    codes = threaded.transform(few)
    np.testing.assert_array_equal(codes.toarray(), plain.transform(few))
    np.testing.assert_allclose(plain.inverse_transform(codes), codes.toarray() @ plain.components_)
    single = make(dtype=np.float32).fit(few)
    assert single.transform(few).dtype == single.components_.dtype == np.float32
    assert single.score(few) == pytest.approx(plain.score(few), rel=0.01)


def test_positive_codes_find_the_parts_of_sums():
    rng = np.random.default_rng(0)
    parts = np.kron(np.eye(4), np.full(4, 0.5))
    sums = (rng.uniform(1, 2, (400, 4)) * (rng.random((400, 4)) < 0.3)) @ parts
    coder = SparseCoding(6, 0.3, positive=True, random_state=0).fit(sums)
    assert (parts @ coder.components_.T).max(axis=1).min() > 0.99
    assert coder.transform(sums).min() == coder.transform(-sums).min() == 0
    with pytest.raises(ValueError, match="positive=True needs penalty='l1'"):
        SparseCoding(positive=True, penalty="l0").fit(sums)


def test_small_batches_learn_as_well(digits):
    signals = preprocess(digits[0], "normalize", float)
    small, large = (
        SparseCoding(24, batch_size=size, tol=3e-3, random_state=0) for size in (4, 256)
    )
    assert small.fit(signals).score(signals) == pytest.approx(
        large.fit(signals).score(signals), 0.04
    )


def test_log_penalty_codes_are_stationary_and_independent_of_their_batch():
    coder = SparseCoding(10, 1, "log", 0, tol=0.1).fit(X)
    codes, D = coder.transform(X), coder.components_
    assert np.abs(2 * (codes @ D - X) @ D.T + 2 * codes / (1 + codes**2)).max() < 1e-3
    np.testing.assert_allclose(coder.transform(X[5:6]), codes[5:6], atol=1e-9)


@pytest.mark.slow
def test_l0_codes_are_the_best_point_of_the_pursuit():
    coder = SparseCoding(10, 2, "l0", 0, tol=0.1).fit(X)
    D = coder.components_ / np.linalg.norm(coder.components_, axis=1, keepdims=True)
    energies = [(X**2).sum(axis=1)]
    for size in range(1, 7):
        codes = orthogonal_mp(D.T, X.T, n_nonzero_coefs=size).T
        energies.append(((X - codes @ D) ** 2).sum(axis=1) + 2 * size)
    assert coder.score(X) == pytest.approx(-np.min(energies, axis=0).mean())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("penalty", COSTS)
@pytest.mark.parametrize("update", ["bcd", "dual"])
@pytest.mark.slow
def test_blank_samples_and_more_atoms_than_samples_work(penalty, update):
    few = np.vstack([X[:3], np.zeros(6)])
    coder = SparseCoding(12, 0.1, penalty, 0, dictionary_update=update).fit(few)
    np.testing.assert_allclose(coder.inverse_transform(coder.transform(few)), few, atol=0.2)
    assert coder.fit(0 * few).score(0 * few) == 0


def test_an_iteration_limit_warns_and_a_wrong_width_is_named():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        coder = SparseCoding(4, max_iter=2, random_state=0).fit(X)
    with pytest.raises(ValueError, match="6 columns, but there are 4 atoms"):
        coder.inverse_transform(X)


@pytest.mark.parametrize("kernel", [product_kernel, fisher_kernel])
def test_kernels_are_inner_products_of_outer_products(kernel, digits):
    train, test = (preprocess(part, "center-normalize", float) for part in digits[::2])
    D = SparseCoding(16, random_state=0, tol=0.01).fit(train).components_
    codes = sparse_code(train[:9], D, 0.15)
    other = train[:9] - (kernel is fisher_kernel) * codes @ D
    features = (codes[:, :, None] * other[:, None]).reshape(9, -1)
    bound = partial(kernel, components=D, kappa=0.15)
    np.testing.assert_allclose(bound(train[:9], train[:4]), features @ features[:4].T, atol=1e-12)
    assert SVC(C=100, kernel=bound).fit(train, digits[1]).score(test, digits[3]) > 0.9


def test_logistic_regression_with_k_is_rec_bl(digits, monkeypatch):
    monkeypatch.setattr(logistic, "_RELATIVE_GAP", 1e-9)
    train, test = (preprocess(part[:150], "center-normalize", float) for part in digits[::2])
    y = digits[1][:150] > 6
    rec = SDLClassifier(12, method="rec", model="bilinear", lambda2=0.1, random_state=0)
    K = partial(product_kernel, components=rec.fit(train, y).components_[0], kappa=0.15)
    # Newton's method on f = (K + 1)β. The 1 is the bias, which θ includes.
    gram, beta = K(train) + 1, np.zeros(150)
    for _ in range(30):
        p = expit(gram @ beta)
        beta -= np.linalg.solve(
            (p * (1 - p))[:, None] * gram + 0.2 * np.eye(150), p - y + 0.2 * beta
        )
    np.testing.assert_allclose(rec.decision_function(test), (K(test, train) + 1) @ beta, atol=2e-3)
