"""Input that could give a wrong answer gives the right one, or an error that names the cause."""

from functools import partial

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import load_digits, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_validate

from sdlrepro import (
    SDLClassifier,
    SparseCoding,
    fisher_kernel,
    load,
    product_kernel,
    save,
    sparse_code,
    supervised_code,
)
from sdlrepro.estimators import classifier
from sdlrepro.estimators.blank_codes import warn_if_uncoded

X, Y = (part[:150] for part in load_digits(n_class=3, return_X_y=True))
small = partial(SDLClassifier, 6, max_iter=12, rec_iter=4, random_state=0)
coder = partial(SparseCoding, 6, 10, tol=0.1, random_state=0)
FIGURE_2 = {"solver": "batch", "rescale": True, "lambda0": 0.25, "mu": [0, 0.99, 1]}
ATOMS = X[:6] / 64
CODING = {"components": ATOMS, "init": np.ones((150, 6))}
SCORING = {"X": X, "y": Y, "sample_weight": np.ones(150)}
CALLS = [
    (partial(sparse_code, X, kappa=9), CODING),
    (
        partial(supervised_code, kappa=9, lambda0=1),
        CODING | {"X": X, "a": np.ones(6), "c": np.ones(150)},
    ),
    (partial(product_kernel, kappa=9), {"X": X, "Y": X[:9], "components": ATOMS}),
    (partial(fisher_kernel, kappa=9), {"X": X, "Y": X[:9], "components": ATOMS}),
    (lambda **given: small().fit(**given).coef_, SCORING | {"X_val": X, "y_val": Y, "groups": Y}),
    (lambda **given: small(mu=1).fit(X, Y).score(**given), SCORING),
    (lambda X: small(mu=1).fit(ATOMS, Y[:6]).transform(X), {"X": X}),
    (lambda dict_init: coder(dict_init=dict_init).fit(X).components_, {"dict_init": ATOMS}),
    (lambda X: coder().fit(64 * ATOMS).inverse_transform(X), {"X": np.eye(6)}),
]


@pytest.mark.parametrize(("call", "inputs"), CALLS)
def test_masked_values_are_refused_and_an_empty_mask_passes(call, inputs):
    for name, values in inputs.items():
        masked = np.ma.array(values)
        masked[(1,) * values.ndim] = np.ma.masked
        for form in (masked, list(masked)):
            with pytest.raises(ValueError, match=f"^{name} has masked values"):
                call(**inputs | {name: form})
    unmasked = {name: np.ma.array(values, mask=False) for name, values in inputs.items()}
    found = call(**unmasked)
    assert not np.ma.isMaskedArray(found)
    np.testing.assert_allclose(found, call(**inputs))


def test_a_model_that_is_not_finite_is_not_returned(monkeypatch):
    def spoil(learner, *_):
        learner.atoms[0, 0] = np.nan

    monkeypatch.setattr("sdlrepro.learning.online.Learner._renew_atoms", spoil)
    with pytest.raises(ValueError, match=r"not finite.*components_"):
        (model := coder()).fit(X)
    with pytest.raises(NotFittedError):
        model.transform(X)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [(small, "coef_", np.nan), (small, "lambda0_", np.inf), (coder, "components_", np.nan)],
)
def test_a_model_that_is_not_finite_is_not_saved(make, name, value, tmp_path):
    getattr(model := make().fit(X, Y), name).flat[0] = value
    with pytest.raises(ValueError, match=f"not saved: {name}"):
        save(model, tmp_path / "m.npz")
    assert not list(tmp_path.iterdir())


def test_atoms_whose_products_overflow_are_refused():
    with pytest.raises(ValueError, match="components contains values too large"):
        sparse_code([[1, 1]], [[1e200, 0]], 1)


@pytest.mark.parametrize("options", [{}, {"multiclass": "softmax"}, {"method": "rec"}])
def test_a_sample_on_another_scale_is_refused_alone_and_in_any_batch(options, tmp_path):
    fitted = small(kappa=150, preprocess=None, mu=1, **options).fit(np.r_[0 * X[:1], 16 * X[1:]], Y)
    save(fitted, tmp_path / "m.npz")
    for model in (fitted, load(tmp_path / "m.npz")):
        assert np.median(model.predict_proba(np.r_[0 * X[:1], 16 * X]).max(axis=1)) > 0.9
        for other in (X[:1] / 16, 160 * X[:1], 16 * X[:1] + 2000):
            for batch, row in [(other, 0), (np.r_[16 * X, other], 150)]:
                with pytest.raises(ValueError, match=rf"X\[{row}\] runs from .* from 0 to 256"):
                    model.predict(batch)


def test_a_rare_loud_class_is_on_the_scale():
    loud = np.arange(150) < 5
    signals = X * np.where(loud, 20, 1)[:, None]
    model = small(kappa=10, preprocess=None, mu=1).fit(signals, loud)
    assert model.predict_proba(signals[loud])[:, 1].min() > 0.9


@pytest.mark.parametrize("fill", [9.97e36, -3.4e38, 1e20, -99999, 65535])
@pytest.mark.parametrize(
    "model", [small(), small(preprocess=None, kappa=10), coder(), coder(dtype="float32")]
)
def test_a_fill_value_is_named_unless_it_does_no_harm(model, fill):
    filled = X.copy()
    filled[7:90, 20] = fill
    if getattr(model, "preprocess", None) and abs(fill) < 1e30:
        assert model.fit(filled, Y).score(X, Y) > 0.9
        return
    with pytest.raises(ValueError, match=r"X\[7(, 20)?\] .* missing value"):
        model.fit(filled, Y)


def test_a_column_of_years_is_no_fill_value():
    dated = np.c_[X / 16, 2020 + np.arange(150) % 3]
    assert small(preprocess=None, method="rec").fit(dated, Y).n_features_in_ == 65
    assert coder().fit(dated).n_features_in_ == 65


def test_a_sample_in_another_unit_is_named_unless_it_does_no_harm():
    mixed = X * np.where(np.arange(150) == 7, 4096, 1)[:, None]
    for model in (small(preprocess=None, kappa=10), coder()):
        with pytest.raises(ValueError, match=r"X\[7\] reaches"):
            model.fit(mixed, Y)
    np.testing.assert_array_equal(small().fit(mixed, Y).coef_, small().fit(X, Y).coef_)
    mixed[7] = 9.97e36
    left_out = small().fit(mixed, Y, np.arange(150) != 7)
    np.testing.assert_array_equal(
        left_out.coef_, small().fit(np.delete(X, 7, 0), np.delete(Y, 7)).coef_
    )


@pytest.mark.parametrize("offset", [1e5, 1e8, 1e12])
def test_a_large_offset_is_removed_or_named(offset):
    assert small(preprocess="center-normalize").fit(X + offset, Y).score(X + offset, Y) > 0.95
    for model in (small(), small(preprocess=None), coder(dtype="float32")):
        with pytest.raises(ValueError, match="offset so large that float32"):
            model.fit(X + offset, Y)


@pytest.fixture
def hold_outs(monkeypatch):
    """The signals on the two sides of each hold-out that is trained on."""

    def spy(task, *arguments):
        if task.held_out:
            seen.append([{row.tobytes() for row in part.X} for part in (task.train, task.held_out)])
        return train(task, *arguments)

    seen, train = [], classifier.train
    monkeypatch.setattr(classifier, "train", spy)
    return seen


def test_copies_stay_on_one_side_of_the_hold_out(hold_outs):
    small().fit(np.r_[X, X, 2 * X], np.r_[Y, Y, Y])
    [(fitted, held)] = hold_outs
    assert len(held) >= 12 and not held & fitted


def test_routed_groups_stay_on_one_side_of_each_hold_out(hold_outs):
    names = np.char.add("patient ", (np.arange(150) ** 0.6).astype(int).astype(str))
    group_of = {row.tobytes(): name for row, name in zip(X.astype("f4"), names, strict=True)}
    with config_context(enable_metadata_routing=True):
        model = small(preprocess=None, kappa=10).set_fit_request(groups=True)
        cross_validate(model, X, Y, cv=GroupKFold(3), params={"groups": names}, error_score="raise")
    assert len(hold_outs) == 3
    for sides in hold_outs:
        fitted, held = ({group_of[row] for row in side} for side in sides)
        assert held and not held & fitted


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_copies_under_two_labels_leave_each_class_something_to_train_on(seed):
    model = small(random_state=seed, rescale=True).fit(X[[0, 1, 2, 3, 0, 1]], list("aabbcd"))
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**-20, 2.0**20, 2.0**1020])
@pytest.mark.slow
def test_only_the_ratios_of_weights_count(factor):
    weights, by_class = 1.0 + np.arange(150) % 4, {0: 1, 1: 2, 2: 3}
    expected = small(class_weight=by_class).fit(X, Y, weights)
    scaled = small(class_weight={label: factor * w for label, w in by_class.items()})
    np.testing.assert_array_equal(scaled.fit(X, Y, factor * weights).coef_, expected.coef_)
    np.testing.assert_array_equal(small().fit(X, Y, 0.3 * factor).coef_, small().fit(X, Y).coef_)


@pytest.mark.filterwarnings("error::UserWarning", "ignore:The batch solver")
@pytest.mark.parametrize("options", [{}, FIGURE_2])
def test_a_random_start_learns_from_long_spectra(options):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    spectra = (
        1
        + 0.05 * np.sin(np.outer(1 + y, np.arange(2000) / 50))
        + 0.02 * rng.normal(size=(60, 2000))
    )
    model = SDLClassifier(8, init="random", random_state=0, **{"mu": 1} | options)
    assert model.fit(spectra[:30], y[:30]).score(spectra[30:], y[30:]) > 0.95


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The batch solver")
@pytest.mark.parametrize(("options", "least"), [({"mu": 1}, 0.93), (FIGURE_2, 0.85)])
def test_a_random_start_learns_from_close_signals(options, least):
    wine = load_wine(return_X_y=True)
    assert SDLClassifier(init="random", random_state=0, **options).fit(*wine).score(*wine) > least


def test_a_kappa_that_suits_the_signals_is_not_blamed():
    with pytest.warns(UserWarning, match=r"atoms are too unlike the signals.*kappa=0.037"):
        warn_if_uncoded(np.eye(3), np.zeros_like, 0.15)
