"""Each rival against its paper's equations, which are written out again here the slow way."""

import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from sdlrepro import FDDLClassifier, LCKSVDClassifier, SRCClassifier, sparse_code
from sdlrepro._base.values import MAX_ATOMS
from sdlrepro.learning.ksvd import update_by_ksvd
from sdlrepro.rivals import lcksvd, src
from sdlrepro.rivals.src import code_by_working_sets


@pytest.fixture(scope="module")
def signals(digits):
    """Unit signals sorted by class, in classes of unequal sizes; their class numbers; new ones."""
    y = np.unique(digits[1], return_inverse=True)[1]
    rows = np.concatenate([np.flatnonzero(y == c)[:n] for c, n in enumerate([4, 12, 20, 30])])
    return normalize(digits[0][rows]), y[rows], normalize(digits[2][:20])


def squares(array, axis=None):
    return np.sum(array**2, axis=axis)


def residuals(model, X, codes):
    own = model.atom_classes_ == np.arange(len(model.classes_))[:, None]
    return np.transpose([squares(X - (codes * mask) @ model.components_, 1) for mask in own])


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("few_atoms", [0, 1000])
def test_src_takes_the_least_residual_of_the_lasso(signals, few_atoms, positive, monkeypatch):
    monkeypatch.setattr(src, "_FEW_ATOMS", few_atoms)
    X, y, new = signals
    model = SRCClassifier(0.02, positive=positive).fit(X, y)
    expected = residuals(model, new, sparse_code(new, X, 0.02, positive=positive))
    np.testing.assert_allclose(np.exp(-model.decision_function(new)), expected, rtol=1e-6)


@pytest.mark.parametrize("kappa", [0.001, 0.1, 3])
def test_srcs_codes_are_optimal_over_more_atoms_than_a_gram_matrix_may_have(kappa):
    rng = np.random.default_rng(0)
    atoms = normalize(rng.normal(1, 1, (MAX_ATOMS, 20)))
    atoms = np.vstack([atoms, atoms[:500], np.zeros((1, 20))])
    X = np.vstack([normalize(rng.normal(1, 1, (8, 20))), atoms[:1], atoms[-1:]])
    codes = code_by_working_sets(X, atoms, kappa, positive=False).toarray()
    pulls = 2 * (X - codes @ atoms) @ atoms.T / kappa
    assert abs(pulls).max() < 1 + 1e-5
    np.testing.assert_allclose(pulls[codes != 0], np.sign(codes[codes != 0]), atol=1e-5)


def fddl_objective(model, X, y, codes):
    """Eq. (6) of Yang et al., with η = 1."""
    D, total = model.components_, model.kappa_ * abs(codes).sum()
    for i in np.unique(y):
        own, mean = codes[y == i], codes[y == i].mean(axis=0)
        total += squares(X[y == i] - own @ D)
        for j in np.unique(y):
            total += squares((i == j) * X[y == i] - (own * (model.atom_classes_ == j)) @ D)
        scatters = squares(own - mean) - len(own) * squares(mean - codes.mean(axis=0))
        total += model.lambda2_ * (scatters + squares(own))
    return total


@pytest.mark.parametrize("lambda2", [0, 0.005, 1])
def test_each_step_of_fddl_lowers_its_objective(signals, lambda2, monkeypatch):
    def watched(step):
        def run(model, X, y, codes):
            result = step(model, X, y, codes)
            values.append(fddl_objective(model, X, y, codes) / len(X))
            return result

        return run

    values = []
    for name in ("_improve_codes", "_improve_atoms"):
        monkeypatch.setattr(FDDLClassifier, name, watched(getattr(FDDLClassifier, name)))
    model = FDDLClassifier(6, lambda2=lambda2, validate=False, random_state=0).fit(*signals[:2])
    assert len(values) == 20 and (np.diff(values) < 0).all()
    np.testing.assert_allclose(model.objective_history_, values[1::2])
    assert np.linalg.norm(model.components_, axis=1) == pytest.approx(1)


def test_fddls_codes_converge_to_the_minimum_of_its_objective(signals):
    X, y, _ = signals
    model = FDDLClassifier(2, lambda2=0.2, random_state=0).fit(X, y)
    codes = np.zeros((len(X), 8))
    for _ in range(100):
        model._improve_codes(X, y, codes)
    least = fddl_objective(model, X, y, codes)
    for step in 1e-4 * np.eye(codes.size).reshape(-1, *codes.shape)[::3]:
        assert min(fddl_objective(model, X, y, codes + way * step) for way in (1, -1)) > least


@pytest.mark.parametrize("rule", ["global", "local"])
def test_fddls_two_rules(signals, rule):
    X, y, new = signals
    model = FDDLClassifier(6, 0.05, rule=rule, mean_weight=0.25, random_state=0).fit(X, y)
    D, means = model.components_, model.mean_codes_
    codes = sparse_code(new, D, 0.05)
    costs = residuals(model, new, codes) + 0.25 * squares(codes[:, None] - means, 2)
    for c in range(4) if rule == "local" else ():
        own = model.atom_classes_ == c
        atoms = np.hstack([D[own], 0.5 * np.eye(own.sum())])
        targets = np.hstack([new, np.tile(0.5 * means[c, own], (len(new), 1))])
        codes = sparse_code(targets, atoms, 0.05)
        costs[:, c] = squares(targets - codes @ atoms, 1) + 0.05 * abs(codes).sum(axis=1)
    np.testing.assert_allclose(np.exp(-model.decision_function(new)), costs, rtol=1e-6)


def test_fddl_takes_the_global_rule_for_few_samples(signals):
    X, y, _ = signals
    model = FDDLClassifier(validate=False)
    assert [model.fit(X[::n], y[::n]).rule_ for n in (1, 4)] == ["local", "global"]


@pytest.mark.parametrize("alpha", [0, 0.02, 16])
def test_each_round_of_lc_ksvd_lowers_its_objective(signals, alpha, monkeypatch):
    def watched(atoms, X, codes):
        codes = update_by_ksvd(atoms, X, codes)
        last[:] = codes.toarray() * np.linalg.norm(atoms[:, :64], axis=1)  # for unit atoms
        return codes

    (X, y, new), last, values = signals, [], []
    monkeypatch.setattr(lcksvd, "update_by_ksvd", watched)
    for n_rounds in range(1, 6):
        model = LCKSVDClassifier(6, 3, alpha=alpha, beta=0.1, max_iter=n_rounds, random_state=0)
        model.set_params(validate=False).fit(X, y)
        Z, D, W, owners = np.array(last), model.components_, model.coef_, model.atom_classes_
        Q, H = y[:, None] == owners, np.eye(4)[y]
        terms = squares(X - Z @ D), squares(Q - Z @ W[owners].T), squares(H - Z @ W.T)
        values.append(np.dot([1, alpha, 0.1], terms) / len(X))
        assert (Z != 0).sum(axis=1).max() == 3
    assert (np.diff(values) < 0).all()
    np.testing.assert_allclose(model.objective_history_, values)
    expected = W @ orthogonal_mp(D.T, new.T, n_nonzero_coefs=3)
    np.testing.assert_allclose(model.decision_function(new), expected.T, atol=1e-9)
