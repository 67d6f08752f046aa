"""What only images have: fine windows, whitening, copies, and matches in two dimensions."""

import matplotlib
import numpy as np
import pytest
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.metrics import roc_auc_score

from sdlrepro import ShiftInvariantClassifier, load, plot_evidence, save
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.augmenting import augmented
from sdlrepro.pooled.targets import Labels
from sdlrepro.pooled.training import without_copies
from sdlrepro.pooled.whitening import find_whitening, unwhiten, whiten

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PATTERNS = np.random.default_rng(0).choice([-1, 1], size=(2, 5, 5, 3))


def small(**options):
    return ShiftInvariantClassifier(**{"n_components": 16, "random_state": 0} | options)


def marked(n, seed, shape=(26, 40)):
    """Noise with one of two coloured patterns somewhere, and each pattern's corner."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    X, corners = (
        0.1 * rng.normal(size=(n, *shape, 3)),
        rng.integers(0, np.subtract(shape, 4), (n, 2)),
    )
    for x, label, (top, left) in zip(X, y, corners, strict=True):
        x[top : top + 5, left : left + 5] += PATTERNS[label]
    return X, y, corners


@pytest.fixture(scope="module", params=[1, 8])
def model(request):
    return small(n_windows=request.param, max_iter=3).fit(*marked(120, 1)[:2])


def test_explain_frames_the_pattern_and_names_an_atom_that_looks_like_the_pixels(model):
    overlaps, likenesses = [], []
    for x, label, (top, left) in zip(*marked(20, 2), strict=True):
        table = model.explain(x, label)
        assert " ".join(table.columns) == "atom size top bottom left right contribution"
        assert table.contribution.is_monotonic_decreasing and table.contribution.min() > 0
        best = next(table.itertuples())
        overlaps.append(
            top - best.size < best.top < top + 5 and left < best.right < left + 5 + best.size
        )
        pixels = x[best.top : best.bottom, best.left : best.right]
        atom = model.components_[model.patch_sizes_.index(best.size)][best.atom]
        if pixels.shape == atom.shape:
            centred = pixels - pixels.mean(axis=(0, 1))
            likenesses.append(np.vdot(centred, atom) / np.linalg.norm(centred))
    assert np.mean(overlaps) >= 0.9 and np.median(likenesses) > 0.4


def test_the_plot_frames_the_best_matches_and_shows_their_atoms(model, tmp_path):
    x = marked(1, 3)[0][0]
    ax, table = plot_evidence(model, x), model.explain(x).head(3)
    frames = [frame.get_bbox().extents + 0.5 for frame in ax.patches]
    np.testing.assert_array_equal(frames, table[["left", "top", "right", "bottom"]])
    names = [f"atom {match.atom}\nsize {match.size}" for match in table.itertuples()]
    assert [inset.get_xlabel() for inset in ax.child_axes] == ["image", *names]
    ax.figure.savefig(tmp_path / "evidence.png")
    matplotlib.pyplot.close("all")


def test_a_samples_scores_depend_neither_on_its_batch_nor_on_a_file(model, tmp_path):
    X = marked(70, 4)[0]
    together = model.decision_function(X)
    alone = [model.decision_function(x[None])[0] for x in X]
    np.testing.assert_allclose(alone, together, atol=1e-9)
    save(model, tmp_path / "model.npz")
    np.testing.assert_array_equal(load(tmp_path / "model.npz").decision_function(X), together)


@pytest.mark.slow
def test_fine_windows_are_chosen_where_the_class_is_how_patterns_lie_to_each_other():
    # Each image has both patterns, one above the other, and the pair may lie anywhere.
    rng, y = np.random.default_rng(0), np.arange(500) % 2
    X, bars = 0.05 * rng.normal(size=(500, 32, 32)), np.indices((4, 4)) % 2 - 0.5
    for x, label in zip(X, y, strict=True):
        top, left = rng.integers(2, 20, 2)
        x[top : top + 4, left : left + 4] += bars[label]
        x[top + 6 : top + 10, left : left + 4] += bars[1 - label]
    fine = small(patch_sizes=3, supervised=False).fit(X[:300], y[:300])
    assert fine.n_windows_ == 8 and fine.score(X[300:], y[300:]) > 0.95


def test_whitening_evens_out_a_photographs_patches_and_keeps_their_size():
    patches = extract_patches_2d(
        load_sample_image("china.jpg"), (3, 3), max_patches=3000, random_state=0
    )
    patches = (patches - patches.mean(axis=(1, 2), keepdims=True)).reshape(3000, -1)
    whitening = find_whitening(patches)
    white = whiten(patches, whitening)
    before, after = (np.linalg.svdvals(own) for own in (patches, white))
    assert after[0] / after[7] < 1.2 < 2 < before[0] / before[7]
    assert np.linalg.norm(after) == pytest.approx(np.linalg.norm(before), rel=1e-4)
    unit = patches[:9] / np.linalg.norm(patches[:9], axis=1, keepdims=True)
    np.testing.assert_allclose(unwhiten(white[:9], whitening), unit, atol=1e-5)


def test_no_fold_parts_a_copy_from_its_original():
    rng, y = np.random.default_rng(0), np.r_[np.arange(30) % 2, -1]
    X, groups = rng.normal(size=(31, 6, 7, 1)), np.arange(31)
    X[2] = X[0, :, ::-1]  # the user has mirrored this one already
    samples, groups = augmented(Samples(X, y, np.ones(31)), groups, ["mirror", "shift"])
    assert len(samples.y) == 301 and np.count_nonzero(samples.y < 0) == 1
    (inputs, y_kept, weights), groups = without_copies(samples, groups)
    labels = Labels(y_kept, weights, groups, 2)
    inputs, labels = inputs[labels.y >= 0], labels.take(labels.y >= 0)
    folds = labels.targets(0).folds
    for x, label in zip(X[:30], y, strict=False):
        is_copy = (inputs == x[3, 3]).any(axis=(1, 2, 3))
        assert is_copy.sum() == 10 and set(labels.y[is_copy]) == {label}
        assert len(set(folds[is_copy])) == 1
    assert len(set(folds)) == 5


def test_with_mirrored_copies_a_mirror_image_is_of_the_same_class():
    (X, y, _), (X_test, y_test, _) = marked(40, 1, (12, 12)), marked(60, 2, (12, 12))
    X[y == 1], X_test[y_test == 1] = X[y == 0, :, ::-1], X_test[y_test == 0, :, ::-1]
    assert small(supervised=False).fit(X, y).score(X_test, y_test) == 1
    # The classes are each other's mirror images, so with copies nothing tells them apart.
    mirrored = small(supervised=False, augment="mirror").fit(X, y)
    assert np.ptp(mirrored.predict_proba(X_test)) < 0.1


@pytest.mark.parametrize(
    ("augment", "shape", "message"),
    [
        ("mirror", (40,), "augment is for images"),
        ("rotate", (9, 9), "one of mirror, shift"),
        (True, (9, 9), "one of mirror, shift"),
    ],
)
def test_a_wrong_augment_is_named(augment, shape, message):
    with pytest.raises(ValueError, match=message):
        small(augment=augment).fit(np.ones((4, *shape)), [0, 1, 0, 1])


@pytest.mark.parametrize("factor", [0, -1, 1e30])
def test_a_file_with_an_impossible_whitening_is_refused(model, factor, tmp_path):
    save(model, tmp_path / "model.npz")
    arrays = dict(np.load(tmp_path / "model.npz"))
    np.savez(tmp_path / "model.npz", **arrays | {"whitening_0": factor * arrays["whitening_0"]})
    with pytest.raises(ValueError, match="whitening_0 must be"):
        load(tmp_path / "model.npz")


def test_large_images_get_fewer_steps_of_supervision():
    steps = []
    for side in (24, 128):
        X = np.random.default_rng(0).normal(size=(16, side, side))
        steps.append(
            len(small(n_components=2, n_windows=1, supervised=True).fit(X, [0, 1] * 8).loss_curve_)
        )
    assert steps == [5, 2]


def plates(n, seed):
    """Streaked plates at any exposure. Every other one has a small dark spot, at its place."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    X = 1 + 0.15 * rng.normal(size=(n, 1, 80)) + 0.04 * rng.normal(size=(n, 64, 80))
    places = rng.integers(4, 57, (n, 2))
    for x, (top, left) in zip(X[1::2], places[1::2], strict=True):
        x[top : top + 3, left : left + 3] *= 0.75
    return X * rng.uniform(40, 160, (n, 1, 1)), y, places + 1


@pytest.mark.slow
def test_a_small_mark_is_found_and_pointed_at_whatever_the_exposure(tmp_path):
    (X, y, _), (X_test, y_test, places) = plates(60, 0), plates(40, 1)
    save(small(n_components=24).fit(X, y), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    found = model.decision_function(X_test)
    assert roc_auc_score(y_test, found) > 0.97 and not len(model.loss_curve_)
    np.testing.assert_allclose(model.decision_function(X_test / 10), found, atol=1e-2)
    assert [len(atoms) for atoms in model.components_] == [48, 24, 24, 24, 24]
    assert [own.shape[1] for own in model.atom_importances_] == [48, 24, 24, 24, 24]
    hits = []
    for x, (row, column) in zip(X_test[1::2], places[1::2], strict=True):
        best = next(model.explain(x, 1).itertuples())
        peak = np.unravel_index(model.evidence(x, 1).argmax(), x.shape)
        is_inside = best.top <= row < best.bottom and best.left <= column < best.right
        hits.append([is_inside, np.abs(np.subtract(peak, (row, column))).max() <= 4])
    assert np.mean(hits, axis=0).min() >= 0.9
