"""Splits of groups that hold several classes and differ in size."""

import numpy as np
import pandas as pd
import pytest

from sdlrepro.data.groups import join_groups, number_groups
from sdlrepro.data.splits import assign_folds, hold_out


def patients(seed, n_groups, n_classes=3):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(n_groups).repeat(rng.integers(1, 30, n_groups)))
    chances = rng.dirichlet(np.ones(n_classes), n_groups).cumsum(axis=1)
    return (rng.random((len(groups), 1)) > chances[groups]).sum(axis=1), groups, rng


@pytest.mark.parametrize("seed", range(10))
def test_classes_keep_their_shares(seed):
    y, groups, rng = patients(seed, 60)
    held, folds = hold_out(y, lambda n: n // 4, rng, groups), assign_folds(y, 4, groups)
    for part in (held, *(folds == fold for fold in range(4))):
        assert not set(groups[part]) & set(groups[~part])
        np.testing.assert_allclose(np.bincount(y[part]) / np.bincount(y), 0.25, atol=0.06)


def test_every_class_stays_in_training_however_few_the_groups():
    for seed in range(200):
        y, groups, rng = patients(seed, 1 + seed % 5, 8)
        folds = assign_folds(y, 3, groups)
        for part in (hold_out(y, lambda n: n // 2, rng, groups), *(folds == n for n in range(3))):
            assert set(y[~part]) == set(y) and not set(groups[part]) & set(groups[~part])


def test_if_every_group_is_too_large_the_smallest_is_held_out():
    groups = np.repeat([0, 1, 2], [40, 20, 60])
    held = hold_out(np.arange(120) % 2, lambda n: 1, np.random.default_rng(0), groups)
    np.testing.assert_array_equal(held, groups == 1)


def test_a_copy_joins_two_groups():
    named = number_groups(["ann", "ann", 7, 7.0, "7", "bo"], 6)
    assert named.tolist() == [0, 0, 1, 1, 2, 3]
    assert join_groups(np.array([0, 1, 1, 2, 3, 4]), named).tolist() == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, " ", np.ma.masked])
def test_a_sample_without_a_group_is_named(gap):
    with pytest.raises(ValueError, match=r"groups\[1\] is missing|groups has masked"):
        number_groups(["a", gap], 2)
    with pytest.raises(ValueError, match=r"shape \(3,\)"):
        number_groups(["a", "b"], 3)
