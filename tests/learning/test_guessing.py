"""Neighbours, the graph, and the vote that guesses missing labels."""

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import make_moons
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.preprocessing import normalize

from sdlrepro.learning import neighbours
from sdlrepro.learning.few_labels import _draw_folds
from sdlrepro.learning.graph import lowest_eigenpairs
from sdlrepro.learning.guessing import Known, guess_labels
from sdlrepro.learning.neighbours import find_embedding, nearest
from sdlrepro.learning.task import Task, unweighted


def guess(X, y, n_labels, own_scores):
    few = np.where(np.arange(len(y)) < n_labels, y, -1)
    known = Known.among(few, np.ones(n_labels), np.arange(n_labels) % 5)
    points = find_embedding(X, [slice(None)], 0).points(X)
    return guess_labels([points], own_scores, known, np.random.default_rng(0), None)


@pytest.mark.parametrize(("cell", "least_found"), [(400, 1), (20, 0.98)])
def test_neighbours_are_exact_in_one_cell_and_nearly_so_in_many(cell, least_found, monkeypatch):
    monkeypatch.setattr(neighbours, "_CELL", cell)
    points = normalize(np.random.default_rng(0).normal(size=(2000, 6))).astype(np.float32)
    rows, squares = nearest(points, 5, np.random.default_rng(0), None)
    exact = NearestNeighbors(n_neighbors=5).fit(points).kneighbors()[1]
    assert (rows[:, :, None] == exact[:, None]).any(axis=2).mean() >= least_found
    np.testing.assert_allclose(squares, ((points[rows] - points[:, None]) ** 2).sum(2), atol=1e-5)
    np.testing.assert_array_equal(rows, nearest(points, 5, np.random.default_rng(0), 2)[0])


def test_eigenpairs_are_found_where_eigenvalues_repeat():
    rng = np.random.default_rng(0)
    islands = [kneighbors_graph(rng.normal(size=(100, 4)), 8) for _ in range(12)]
    edges = sparse.block_diag([island + island.T for island in islands])
    matrix = sparse.csr_array(laplacian(edges, normed=True), dtype=np.float32)
    values, vectors = lowest_eigenpairs(matrix, 30, rng)
    np.testing.assert_allclose(values, linalg.eigvalsh(matrix.toarray())[:30], atol=2e-3)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(30), atol=1e-4)
    assert np.abs(matrix @ vectors[:, :12]).max() < 1e-3


def test_an_embedding_ignores_units_gaps_and_other_columns():
    X = np.random.default_rng(0).normal(size=(50, 9))
    blocks, changed = [slice(0, 3), slice(3, 7)], X * np.repeat([1e9, 1, 0], [3, 4, 2]) + 5
    first, second = (find_embedding(part, blocks, 0).points(part) for part in (X, changed))
    np.testing.assert_allclose(first @ first.T, second @ second.T, atol=1e-4)
    embedding = find_embedding(np.where(X > 1.5, np.nan, X), blocks, 0)
    usual, unknown = embedding.points(np.array([embedding.centre, np.full(9, np.nan)]))
    np.testing.assert_array_equal(usual, unknown)
    assert np.isfinite(embedding.axes).all()


@pytest.mark.parametrize("sizes", [(300, 300), (540, 60)])
def test_the_graph_follows_clusters_of_any_size(sizes):
    X, y = make_moons(sizes, noise=0.04, random_state=0)
    order = np.r_[np.flatnonzero(y == 0)[:4], np.flatnonzero(y == 1)[:4], np.arange(len(y))]
    X, y = X[order], y[order]
    guesses = guess(X, y, 8, np.random.default_rng(0).normal(size=(len(y), 2)))
    assert np.mean(guesses.probabilities.argmax(axis=1) == y) > 0.99
    # Eight right answers do not make it certain.
    assert 0.8 < guesses.probabilities.max(axis=1).mean() < 0.97


@pytest.mark.parametrize("n_labels", [20, 500])
def test_a_graph_that_knows_nothing_gets_no_say(n_labels):
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    own = np.eye(2)[y] + rng.normal(size=(len(y), 2)) / 2
    guesses = guess(rng.normal(size=(len(y), 5)), y, n_labels, own)
    if n_labels == 500:
        assert guesses is None
    else:
        is_right, is_kept = guesses.probabilities.argmax(axis=1) == y, guesses.y >= 0
        assert is_right.mean() > np.mean(own.argmax(axis=1) == y) - 0.03
        assert is_kept.mean() > 0.85 and is_right[is_kept].mean() > is_right.mean()


def test_a_held_out_label_does_not_vote_for_itself():
    y = np.arange(200) % 3
    noises = np.random.default_rng(0).normal(size=(8, 200, 20))
    found = [guesses for X in noises if (guesses := guess(X, y, 15, np.zeros((200, 3))))]
    assert np.mean([guesses.probabilities.max(axis=1) for guesses in found]) < 0.45
    assert all(np.array_equal(guesses.y[:15], y[:15]) for guesses in found)


def test_sdl_holds_out_whole_groups_and_copies_and_only_as_many_as_it_needs():
    X, y, groups = np.arange(3000.0)[:, None] // 2, np.arange(3000) // 6 % 2, np.arange(3000) // 3
    folds = _draw_folds(Task(unweighted(X, y), 2, groups=groups), 0)
    assert not np.ptp(folds.reshape(-1, 6), axis=1).any()
    assert np.bincount(folds + 1).tolist() == [1800, 600, 600]
