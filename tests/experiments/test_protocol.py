"""Splits, votes and choices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sdlrepro.data.bundled import bundled_image
from sdlrepro.data.patches import texture_patches
from sdlrepro.experiments.baselines import tune_baseline
from sdlrepro.experiments.ranking import rank_pairs
from sdlrepro.experiments.scoring import calibration, vote
from sdlrepro.experiments.splits import folds
from sdlrepro.experiments.textures import run_textures


@given(
    counts=st.lists(st.integers(2, 40), min_size=3, max_size=5),
    n_folds=st.integers(2, 5),
    cap=st.integers(2, 30),
)
def test_folds_partition_the_samples_and_train_on_every_class(counts, n_folds, cap):
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    whole, capped = folds(y, n_folds, 0), folds(y, n_folds, 0, cap, cap)
    assert sorted(np.concatenate([validation for _, validation in whole])) == list(range(len(y)))
    for (train, validation), (few, few_validation) in zip(whole, capped, strict=True):
        assert sorted([*train, *validation]) == list(range(len(y)))
        shares = np.bincount(y[validation], minlength=len(counts))
        assert np.abs(shares - np.divide(counts, n_folds)).max() < 1
        assert set(few) <= set(train) and set(few_validation) <= set(validation)
        assert len(few) <= max(cap, len(counts)) and len(set(y[few])) == len(counts)


def test_a_rare_class_survives_the_baselines_subsample():
    X, y = np.random.default_rng(0).normal(size=(300, 4)), (np.arange(300) < 3).astype(int)
    grid, budget = {"C": [1], "gamma": [1]}, {"folds": 5, "max_samples": 50}
    [trial] = tune_baseline(X, y, "SVM-Gauss", grid, budget, None, 0)["trials"]
    assert trial["error"] == pytest.approx(100 * 2 / 51)


def test_votes_outrank_margins_and_margins_break_ties():
    sure, unsure = [2.49, 1.0, 0.0], [1.16, 2.17, 0.16]
    assert vote([np.array([sure]), np.array([unsure])]).tolist() == [0]
    sets = [[3.49, 2, 1, 0], [3.49, 2, 1, 0], [0.1, 3.13, 2.1, 1.1]]
    assert vote([np.array([scores]) for scores in sets]).tolist() == [1]
    assert vote([np.array([9.0]), np.array([-1.0]), np.array([-1.0])]).tolist() == [0]
    assert vote([np.array([9.0]), np.array([-1.0])]).tolist() == [1]


def test_pairs_are_ranked_by_their_mean_over_folds():
    errors = {(8, 0.1): [1, 5], (4, 0.2): [3, 3], (8, 0.2): [2, 2]}
    scores = [
        {"n_components": k, "kappa": kappa, "errors": {"REC L": error}}
        for (k, kappa), by_fold in errors.items()
        for error in by_fold
    ]
    ranked = [tuple(pair.values()) for pair in rank_pairs(scores, "REC L")]
    assert ranked == [(8, 0.2, 2), (4, 0.2, 3), (8, 0.1, 3)]


def test_calibration_of_a_known_case():
    measured = calibration(np.tile([0.9, 0.1], (10, 1)), np.array([0] * 7 + [1] * 3))
    assert measured["calibration_error"] == pytest.approx(20)
    assert measured["log_loss"] == pytest.approx(-0.7 * np.log(0.9) - 0.3 * np.log(0.1))


def test_texture_choices_ignore_the_test_labels():
    settings = yaml.safe_load((Path(__file__).parents[2] / "config/config.yaml").read_text())
    settings = settings["textures"] | {"n_components": 8, "max_passes": 5}
    sizes = {"n_train": 300, "n_validation": 200, "n_test": 200, "validation_fraction": 0.2}
    names = ["grass", "brick"]
    images = list(map(bundled_image, names))
    patches = texture_patches(images, names, patch_size=6, train_seed=0, test_seed=0, **sizes)
    right, flipped = (
        run_textures(given, 300, settings, "center-normalize", 0)[0]["methods"]
        for given in (patches, replace(patches, y_test=1 - patches.y_test))
    )
    assert right["SDL-D BL"]["error"] < 35
    for method, score in right.items():
        assert flipped[method]["choice"] == score["choice"]
        assert flipped[method]["error"] == pytest.approx(100 - score["error"])
