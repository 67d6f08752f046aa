"""`SparseCoding` by matching pursuit, with missing values, and from streams."""

import runpy
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdlrepro import SparseCoding, load, save, sparse_code

OMP = {"algorithm": "omp", "n_nonzero_coefs": 3}
KSVD = OMP | {"dictionary_update": "ksvd"}
make = partial(SparseCoding, 30, 0.2, random_state=0)


def planted(n_samples):
    """Sums of three of 30 atoms, with a little noise, and the atoms."""
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(30, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = rng.permuted(np.pad(rng.normal(size=(n_samples, 3)), [(0, 0), (0, 27)]), axis=1)
    return rng.normal(codes @ atoms, 0.01), atoms


X, ATOMS = planted(1500)
MASK = np.random.default_rng(1).random(X.shape) < 0.75


def share_found(coder):
    return np.mean(np.abs(ATOMS @ coder.components_.T).max(axis=1) > 0.98)


@parametrize_with_checks([SparseCoding(4, random_state=0, tol=0.1, **KSVD)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options", [OMP, KSVD, KSVD | {"batch_size": 1500}, {"algorithm": "omp", "max_error": 0.1}]
)
def test_a_pursuit_finds_planted_atoms(options):
    coder = make(**options).fit(X)
    assert share_found(coder) >= 0.9
    assert_allclose(np.linalg.norm(coder.components_, axis=1), 1)
    limits = {name: getattr(coder, name) for name in ("algorithm", "n_nonzero_coefs", "max_error")}
    assert_allclose(codes := coder.transform(X), sparse_code(X, coder.components_, **limits))
    energy = np.sum((X - codes @ coder.components_) ** 2)
    energy += options.get("max_error", 0) * np.count_nonzero(codes)
    assert coder.score(X) == pytest.approx(-energy / len(X))


@pytest.mark.parametrize("options", [{}, OMP, KSVD])
def test_atoms_are_found_and_gaps_filled_from_incomplete_signals(options):
    coder, gappy = make(**options), np.where(MASK, X, np.nan)
    filled = coder.inverse_transform(coder.fit_transform(gappy, mask=MASK))
    assert share_found(coder) >= 0.9
    assert np.mean((filled - X)[~MASK] ** 2) < 0.2 * np.mean(X**2)


@pytest.mark.parametrize("penalty", ["l1", "log", "l0"])
def test_missing_values_have_no_effect_under_any_penalty(penalty):
    few, mask = X[:60], MASK[:60]
    coder = make(penalty, tol=0.3).fit(few, mask=mask)
    hidden = np.ma.array(np.where(mask, few, -99999), mask=~mask)
    assert_array_equal(make(penalty, tol=0.3).fit(hidden).components_, coder.components_)
    assert coder.score(hidden) == coder.score(few, mask=mask)

    narrow = make(penalty, tol=1).fit(few[:, mask[0]])
    narrow.components_ = coder.components_[:, mask[0]]
    assert_allclose(coder.transform(hidden)[:1], narrow.transform(few[:1, mask[0]]), atol=1e-3)


def test_a_pipeline_passes_the_mask_with_a_table():
    table, coder = pd.DataFrame(X).where(MASK), make(tol=0.3)
    codes = make_pipeline(clone(coder)).fit_transform(table, sparsecoding__mask=table.notna())
    assert_allclose(codes, coder.fit_transform(X, mask=MASK), atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(("options", "size"), [({}, 25), ({}, 1000), (OMP, 100), (KSVD, 100)])
def test_a_stream_finds_planted_atoms(options, size):
    coder = make(**options)
    for piece in np.split(planted(30_000)[0], 30_000 // size):
        coder.partial_fit(piece)
    assert share_found(coder) >= 0.8
    assert coder.n_steps_ == 30_000 // size * -(-size // 256)


def test_single_samples_add_to_what_was_learned():
    coder = make(tol=0.01).fit(X)
    before, atoms = coder.score(X), coder.components_
    for x in X[:50]:
        coder.partial_fit([x])
    assert not np.array_equal(coder.components_, atoms)
    assert coder.score(X) == pytest.approx(before, rel=0.002)
    assert_array_equal(coder.fit(X).components_, atoms)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_learning_starts_from_dict_init_and_leaves_it_alone(method):
    given = 3 * ATOMS
    coder = getattr(SparseCoding(dict_init=given, **OMP), method)(X)
    assert_allclose(coder.components_, ATOMS, atol=0.05)
    assert_array_equal(given, 3 * ATOMS)


@pytest.mark.parametrize("options", [{}, KSVD, {"dtype": "float32"}, {"dict_init": ATOMS}])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_saved_model_goes_on_as_if_it_had_never_stopped(method, options, tmp_path):
    coder = getattr(make(tol=0.1, random_state=None, **options), method)(X[:700])
    save(coder, tmp_path / "coder.npz")
    loaded = load(tmp_path / "coder.npz")
    for model in (coder, loaded):
        model.partial_fit(X[700:], mask=MASK[700:])
    assert_array_equal(loaded.components_, coder.components_)
    assert loaded.n_steps_ == coder.n_steps_
    assert_array_equal(clone(loaded).dict_init, options.get("dict_init"))


def test_a_file_with_the_atoms_alone_goes_on_from_them(tmp_path):
    save(make(dict_init=ATOMS).partial_fit(X), tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as file:
        kept = {name: file[name] for name in file if name[0] != "_" and name != "n_steps_"}
    np.savez(tmp_path / "old.npz", **kept | {"format_version": 2})
    assert share_found(load(tmp_path / "old.npz").partial_fit(X)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fit", "partial_fit", "score", "transform"])
def test_a_memory_map_is_not_copied(method, tmp_path):
    np.save(tmp_path / "X.npy", np.tile(X.astype(np.float32), (30, 8)))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    coder = SparseCoding(4, tol=1, random_state=0).partial_fit(mapped[:300])
    tracemalloc.start()
    getattr(coder, method)(mapped, mask=np.arange(160) > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 2


def test_the_model_does_not_grow_with_the_stream():
    coder = make().partial_fit(X[:10])
    size = sum(array.nbytes for array in coder._arrays().values())
    for _ in range(5):
        coder.partial_fit(X)
    assert sum(array.nbytes for array in coder._arrays().values()) == size


def test_a_refused_piece_changes_nothing():
    coder, twin = (make().partial_fit(X) for _ in range(2))
    filled = X.copy()
    filled[3, 4] = -99999
    for piece, message in [
        (np.where(MASK, X, np.nan), "X contains NaN"),
        (X[:, :5], "X has 5 features"),
        (filled, r"X\[3\] reaches 1e\+05"),
    ]:
        with pytest.raises(ValueError, match=message):
            coder.partial_fit(piece)
    assert_array_equal(coder.partial_fit(X).components_, twin.partial_fit(X).components_)
    with pytest.raises(ValueError, match="the model has 30 atoms"):
        coder.set_params(n_components=31).partial_fit(X)


def test_a_change_of_unit_and_a_bound_that_codes_nothing_warn():
    with pytest.warns(UserWarning, match="drowns them"):
        make().partial_fit(X).partial_fit(1000 * X)
    with pytest.warns(UserWarning, match="all codes are zero"):
        make(algorithm="omp", max_error=1e4).fit(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "omp"}, "needs n_nonzero_coefs, max_error or both"),
        ({"max_error": 1}, "need algorithm='omp'"),
        ({"dictionary_update": "ksvd"}, "needs algorithm='omp' or penalty='l0'"),
        (OMP | {"positive": True}, "positive=True needs penalty='l1'"),
        ({"dict_init": ATOMS.T}, r"dict_init must have shape \(30, 20\)"),
        ({"dict_init": np.nan * ATOMS}, "dict_init contains NaN"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        make(**options).partial_fit(X)


@pytest.mark.slow
def test_the_example_restores_a_photograph():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/restore_photograph.py"))
    whole = example["data"].camera() / 255
    photograph = whole[60:300, 130:370]
    noisy, damaged, observed = example["spoil"](photograph)
    quality = partial(example["peak_signal_noise_ratio"], photograph, data_range=1)
    assert quality(example["denoise"](noisy)) > quality(noisy) + 7
    assert quality(example["inpaint"](damaged, observed, whole[270:])) > 28
