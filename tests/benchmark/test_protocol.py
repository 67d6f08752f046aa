"""Splits, votes and choices."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from sdlrepro import SDLClassifier
from sdlrepro.benchmark import baselines
from sdlrepro.benchmark.dictionaries import tune, validate
from sdlrepro.benchmark.records import GridPoint, Label, central_best
from sdlrepro.benchmark.runs import Classifier, Search
from sdlrepro.benchmark.stages import ranked, shortlist
from sdlrepro.data.collection import Collection
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.schema import Schema
from sdlrepro.data.splits import Folds, draw_folds, group_copies
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Task, unweighted
from sdlrepro.learning.training import train
from sdlrepro.learning.voting import Ballot, elect
from sdlrepro.replication.config import read_config
from sdlrepro.replication.plan import texture_searches
from sdlrepro.replication.records import Cutting
from sdlrepro.replication.textures.album import bundled_image
from sdlrepro.replication.textures.experiment import run_textures
from sdlrepro.replication.textures.patches import texture_patches


@given(
    counts=st.lists(st.integers(2, 40), min_size=3, max_size=5),
    n_folds=st.integers(2, 5),
    cap=st.integers(2, 30),
)
def test_folds_partition_the_samples_and_train_on_every_class(counts, n_folds, cap):
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    whole, capped = (draw_folds(y, Folds(n_folds, 0, None, c, c)) for c in (None, cap))
    assert sorted(np.concatenate([validation for _, validation in whole])) == list(range(len(y)))
    for (kept, validation), (few, few_validation) in zip(whole, capped, strict=True):
        assert sorted([*kept, *validation]) == list(range(len(y)))
        shares = np.bincount(y[validation], minlength=len(counts))
        assert np.abs(shares - np.divide(counts, n_folds)).max() < 1
        assert set(few) <= set(kept) and set(few_validation) <= set(validation)
        assert len(few) <= max(cap, len(counts)) and len(set(y[few])) == len(counts)


def test_only_as_many_folds_are_used_as_were_asked_for():
    y = np.arange(100) % 2
    assert len(draw_folds(y, Folds(5, 0, min_validation=41))) == 3
    assert len(draw_folds(y, Folds(5, 0, max_used=2))) == 2


@pytest.mark.parametrize("rescale", [False, True])
def test_a_search_trains_the_estimators_model_and_never_fits_the_fold_that_it_scores(
    digits, rescale
):
    X, y, X_held, y_held = digits
    arguments = {"n_components": 6, "max_iter": 120, "lambda0": 1, "mu": 1, "rescale": rescale}
    model = SDLClassifier(**arguments, random_state=0).fit(X, y == 3)
    assert (model.lambda0_ > 1) == rescale
    training = unweighted(preprocess(X, "normalize"), (y == 3).astype(int))
    seed = np.random.RandomState(0).randint(2**31 - 1)
    for labels in (y_held == 3, y_held != 3):
        fold = unweighted(preprocess(X_held, "normalize"), labels)
        [candidate] = validate(training, fold, Settings(**arguments), [{}], seed)
        np.testing.assert_array_equal(candidate.trained.committee.lambda0s, model.lambda0_)
        np.testing.assert_array_equal(
            candidate.trained.committee.models[0].atoms, model.components_[0]
        )
        assert candidate.error == pytest.approx(100 * (1 - model.score(X_held, labels)))


def test_votes_outrank_margins_and_margins_break_ties():
    def winner(*ballots):
        return elect(Ballot(np.array([v]), np.array([m])) for v, m in ballots).item()

    assert winner(([2, 1, 0], [0.9, 0.1, 0]), ([1, 2, 0], [0.3, 0.4, 0.3])) == 0
    assert winner(([2, 1, 0], [0.4, 0.3, 0.3]), ([1, 2, 0], [0.1, 0.9, 0])) == 1
    assert winner(([0, 1], [-9, 0]), ([1, 0], [0, -1]), ([1, 0], [0, -1])) == 0


@pytest.mark.parametrize("multiclass", ["ovo", "ovr", "softmax"])
@pytest.mark.parametrize("binary", [False, True])
def test_a_vote_of_one_is_its_prediction(digits, multiclass, binary):
    X, y, X_test, _ = digits
    model = SDLClassifier(3, method="rec", multiclass=multiclass, random_state=0)
    model.fit(X, y == 3 if binary else y)
    elected = model.classes_[elect([model._voice(X_test)[0]])]
    np.testing.assert_array_equal(elected, model.predict(X_test))


def test_the_grid_is_ranked_by_the_mean_over_folds():
    errors = {(8, 0.1): [1, 5], (4, 0.2): [3, 3], (8, 0.2): [2, 2]}
    points = ranked([GridPoint(Label("", ""), *at, by_fold) for at, by_fold in errors.items()])
    found = [(point.n_components, point.kappa, point.error) for point in points]
    assert found == [(8, 0.2, 2), (4, 0.2, 3), (8, 0.1, 3)]


def test_every_k_has_a_finalist_and_the_full_length_errors_decide():
    at = [(8, 0.1), (8, 0.2), (4, 0.2), (8, 0.3), (16, 0.1), (4, 0.1)]
    cheap = [GridPoint(Label("", ""), *point, [place]) for place, point in enumerate(at)]
    assert shortlist(cheap) == [cheap[place] for place in (0, 2, 4, 1, 5, 3)]
    full = [replace(cheap[place], errors=[error]) for place, error in [(4, 1), (2, 1), (0, 2)]]
    assert [point.n_components for point in ranked(cheap, full)] == [4, 16, 8]


@pytest.mark.slow
def test_texture_choices_ignore_the_test_labels():
    small = {"textures": {"n_components": 8, "max_passes": 5}}
    config = read_config(Path(__file__).parents[2] / "config", [], small)
    searches = texture_searches(config, "grass-gravel", 300)
    sizes = {"n_train": 300, "n_validation": 200, "n_test": 200, "validation_fraction": 0.2}
    names = ["grass", "brick"]
    images = list(map(bundled_image, names))
    patches = texture_patches(images, names, Cutting(6, train_seed=0, test_seed=0, **sizes))
    right, flipped = (
        run_textures(Label("", ""), given, 300, searches, 0)[0].methods
        for given in (patches, replace(patches, y_test=1 - patches.y_test))
    )
    assert right["SDL-D BL"].error < 35
    for method, own in right.items():
        assert flipped[method].chosen == own.chosen
        assert flipped[method].error == pytest.approx(100 - own.error)


def test_ties_go_to_the_inside_of_the_grid():
    choices = [{"a": a, "name": "x"} for a in (100, 0.1, 1, 10, 1000)]
    assert central_best(choices, [0, 0, 0, 0, 0]) == central_best(choices, [0, 1, 0, 0, 1]) == 3
    assert central_best(choices, [1, 0, 0, 1, 1]) == 2
    assert central_best(choices, [1, 0, 1, 1, 1]) == 1
    points = [GridPoint(Label("", ""), k, kappa, [0]) for k in (8, 16, 32) for kappa in (1, 2, 3)]
    assert (ranked(points)[0].n_components, ranked(points)[0].kappa) == (16, 2)


def test_tuning_adapts_to_close_signals_and_knows_when_the_start_is_better():
    X, y = load_wine(return_X_y=True)
    data = Dataset(Collection(X, y, targets=y), len(y), Schema(None, (13,)))
    settings, search = Settings(8, mu=1, max_iter=100), partial(tune, Label("", ""), data)
    adapted = search(Search(settings, {"lambda0": [300, None]}, Folds(2, 0)), None)
    assert adapted.chosen["lambda0"] > 10_000 and not adapted.falls_back
    forced = search(
        Search(replace(settings, learning_rate=0.6), {"lambda0": [300]}, Folds(2, 0)), None
    )
    assert forced.final["method"] == "rec" and "method" not in forced.chosen


@pytest.mark.parametrize("method", ["rec", "sdl-d"])
def test_validation_skips_duels_and_finds_the_winner_of_the_whole_vote(method):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 8)), rng.integers(0, 6, 1500)
    settings = Settings(4, method=method, max_iter=3, rec_iter=3, mu=1)
    [[trained]] = train(Task(unweighted(X[:200], y[:200]), 6), [settings], 0)
    scores = trained.committee.decide(X).scores
    assert 0.05 < np.mean(scores.max(axis=1) < 5) < 0.95  # some have no unbeaten class
    np.testing.assert_array_equal(trained.committee.predict(X), scores.argmax(axis=1))
    np.testing.assert_array_equal(trained.committee._unbeaten(X) < 0, scores.max(axis=1) < 5)


def test_copies_do_not_make_noise_validate_well():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 60)).repeat(4, axis=0), np.arange(40).repeat(4) % 2
    data = Dataset(
        Collection(X, y, targets=y, groups=group_copies(X)), len(y), Schema(None, (60,), [0, 1])
    )
    nearest = Classifier("sklearn.neighbors.KNeighborsClassifier", {})
    rec = Settings(40, method="rec", rec_iter=5)
    ungrouped, label = replace(data, samples=replace(data.samples, groups=None)), Label("", "")
    for one, is_honest in [(data, True), (ungrouped, False)]:
        [trial] = baselines.tune(
            label, one, Search(nearest, {"n_neighbors": [1]}, Folds(5, 0))
        ).trials
        [own] = tune(label, one, Search(rec, {"lambda2": [1e-3]}, Folds(5, 0)), None).trials
        assert (trial.error > 30, own.error > 30) == (is_honest, is_honest)
