"""The head for a mark that is small and may lie anywhere: multiple-instance learning.

Each output has a few linear detectors, which score every cell of a sample. A soft maximum over the
cells and the detectors is the sample's logit, so labels of whole samples teach them where to look.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sdlrepro.learning.adam import Adam
from sdlrepro.pooled.features import KEPT_VALUES, Features, Pool
from sdlrepro.pooled.heads import Candidate, Fitted, Head, Summary
from sdlrepro.pooled.targets import Targets

_N_DETECTORS = 4  # for each output, as its marks may be of several kinds
_INVERSE_TEMPERATURE = 2  # of the soft maximum
_N_STEPS, _BATCH_SIZE = 200, 32
_RATE, _DECAY, _START = 0.02, 0.01, 0.03  # for standardised features


class BestPlaces(NamedTuple):
    """An `Expansion` of features that are ordered by atom and cell: each team's soft maximum."""

    detectors: np.ndarray  # (n_teams, n_detectors, n_atoms)
    biases: np.ndarray  # (n_teams, n_detectors)

    def expand(self, features: np.ndarray) -> np.ndarray:
        return self.attend(features)[0].astype(np.float64)

    def trace_back(self, features: np.ndarray, by_expanded: np.ndarray) -> np.ndarray:
        by_scores = self.attend(features)[1] * by_expanded[..., None, None]
        by_cells = np.einsum("tda,ntdc->nac", self.detectors, by_scores, optimize=True)
        return by_cells.reshape(features.shape)

    def attend(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The soft maxima (n, n_teams), and their slopes (n, n_teams, n_detectors, n_cells)."""
        n, (n_teams, n_detectors, n_atoms) = len(features), self.detectors.shape
        scores = self.detectors.reshape(-1, n_atoms) @ features.reshape(n, n_atoms, -1)
        scores = scores.reshape(n, n_teams, n_detectors, -1) + self.biases[..., None]
        scores -= (peaks := scores.max(axis=(2, 3), keepdims=True))
        shares = np.exp((_INVERSE_TEMPERATURE * scores).clip(-30))  # subnormals would be slow
        shares /= (sums := shares.sum(axis=(2, 3), keepdims=True))
        return (peaks + np.log(sums) / _INVERSE_TEMPERATURE)[..., 0, 0], shares


def best_place_candidate(features: Features, targets: Targets, pool: Pool, seed: int) -> Candidate:
    """Each fold trains a team of detectors for each output. The head is the mean over the folds."""
    extractor = features.extractor
    rows = targets.by_turns(seed)[: KEPT_VALUES // extractor.size(pool)]
    own, known = targets.take(rows), features.with_pools([pool]).of(rows)[pool]
    n_atoms = sum(len(dictionary.atoms) for dictionary in extractor.banks[pool.bank])
    summary, cells = Summary.of(known, targets, rows), known.reshape(len(rows), n_atoms, -1)
    cells -= (centre := cells.mean(axis=(0, 2)))[:, None]
    spreads = np.sqrt(np.einsum("nac,nac->a", cells, cells) / cells[:, 0].size) + 1e-6
    cells /= spreads[:, None]

    is_held = own.folds[:, None] == np.unique(own.folds[own.folds >= 0])
    n_folds = is_held.shape[1]
    teams = _train(cells, own, ~is_held, np.random.default_rng(seed))
    logits = np.vstack([teams.expand(cell[None]) for cell in cells]).reshape(*is_held.shape, -1)
    held, logits = is_held.any(axis=1), logits[is_held]
    # Least squares finds each output's say, which is none if it has no marks. A mark that speaks
    # for one output speaks against the others.
    centred, n_outputs = logits - logits.mean(axis=0), logits.shape[1]
    says = np.vecdot(centred.T, own.values[held].T) / (np.vecdot(centred.T, centred.T) + 1e-6)
    mixing = (n_outputs * np.eye(n_outputs) - 1) / (n_outputs - 1) * says.clip(0)
    intercepts = own.values[held].mean(axis=0) - mixing @ logits.mean(axis=0)
    scores = np.full(targets.values.shape, np.nan)
    scores[rows[held]] = logits @ mixing.T + intercepts

    detectors, weights = teams.detectors / spreads, np.tile(mixing, n_folds) / n_folds
    head = Head(pool, BestPlaces(detectors, teams.biases - detectors @ centre), weights)
    return Candidate((pool,), scores, lambda _: Fitted([head], intercepts, {pool: summary}))


def _train(
    cells: np.ndarray, targets: Targets, may_learn: np.ndarray, rng: np.random.Generator
) -> BestPlaces:
    """Lower the log loss on balanced batches. A fold's teams learn from the samples that it may."""
    (n, n_atoms, n_cells), n_folds, n_outputs = (
        cells.shape,
        may_learn.shape[1],
        len(targets.values.T),
    )
    shape = (n_folds * n_outputs, _N_DETECTORS)
    teams = BestPlaces(
        rng.normal(0, _START, (*shape, n_atoms)).astype(np.float32),
        np.full(shape, -np.log(_N_DETECTORS * n_cells) / _INVERSE_TEMPERATURE, np.float32),
    )
    chances = targets.weights / np.bincount(targets.strata, targets.weights)[targets.strata]
    truths, counted = np.tile(targets.values > 0, n_folds), may_learn.repeat(n_outputs, axis=1)
    adam = Adam(list(teams.detectors), n_on_sphere=0)
    for step in range(_N_STEPS):
        batch = cells[rows := rng.choice(n, _BATCH_SIZE, p=chances / chances.sum())]
        logits, shares = teams.attend(batch)
        errors = (expit(logits) - truths[rows]) * counted[rows] / _BATCH_SIZE
        shares *= errors[..., None, None]
        slopes = (shares.reshape(_BATCH_SIZE, -1, n_cells) @ batch.mT).sum(axis=0)
        slopes = slopes.reshape(teams.detectors.shape) + _DECAY * teams.detectors
        adam.step(list(slopes), [_RATE * min(1, 2 * (1 - step / _N_STEPS))] * len(slopes))
        teams.biases[:] -= errors.sum(axis=0)[:, None]
    return teams
