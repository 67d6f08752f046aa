"""Giving the paper's methods a task in which every sample has a label, true or guessed."""

import numpy as np

from sdlrepro._base.threads import in_threads, one_blas_thread
from sdlrepro.data.groups import join_groups
from sdlrepro.data.splits import group_copies, shuffled_folds
from sdlrepro.learning.committee import Committee
from sdlrepro.learning.guessing import Guesses, Known, Weigh, guess_labels
from sdlrepro.learning.neighbours import SAMPLES_FOR_AXES, find_embedding
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task
from sdlrepro.learning.training import Train

_N_FOLDS = 5
_ENOUGH_HELD_OUT = 1000  # samples; each fold costs a fit, so no more are used
_LEAST_TRUST = 1e-6  # leaves the classes in their order


def fill_in_labels(
    task: Task, weigh: Weigh, settings: Settings, train: Train, seed: int, n_jobs: int | None
) -> tuple[Task, Guesses | None]:
    """Guess the labels that are −1, drop the samples that stay without, and weigh the classes."""
    (X, y, weights), rng = task.train, np.random.default_rng([seed, 1])

    def task_of(classes: np.ndarray) -> Task:
        rows = np.flatnonzero(classes >= 0)
        samples = Samples(X[rows], classes[rows], weigh(weights[rows], classes[rows]))
        groups = None if task.groups is None else task.groups[rows]
        return task._replace(train=samples, groups=groups)

    plain = task_of(y)
    folds = _draw_folds(plain, seed)
    known = Known.among(y, plain.train.weights, folds)

    # Each fold's model scores its own fold, and a share of all other samples.
    scores = np.empty((len(y), task.n_classes))
    numbers = np.unique(folds[folds >= 0]).tolist() or [0]
    scorers = np.where(known.folds >= 0, known.folds, rng.choice(numbers, len(y)))
    for fold in numbers:
        without = plain._replace(train=plain.train.take(folds != fold))
        [[*_, last]] = train(without, [settings])
        scores[scorers == fold] = _probabilities(last.committee, X[scorers == fold], n_jobs)

    with one_blas_thread():
        sample = X[rng.permutation(len(X))[:SAMPLES_FOR_AXES]]
        points = find_embedding(sample, [slice(None)], seed).points(X)
    guesses = guess_labels([points], scores, known, rng, n_jobs)
    return task_of(guesses.y) if guesses else plain, guesses


def measure_trust(committee: Committee, X: np.ndarray, guesses: Guesses) -> float:
    """For `Decision.doubted`: what makes a model of the guesses on X no surer than they are."""
    rows = np.arange(0, len(X), -(-len(X) // _ENOUGH_HELD_OUT))
    own, theirs = (
        probabilities.max(axis=1).mean() - 1 / committee.n_classes
        for probabilities in (_probabilities(committee, X[rows], None), guesses.probabilities[rows])
    )
    return 1.0 if own <= theirs else max(float(theirs / own), _LEAST_TRUST)


def _draw_folds(task: Task, seed: int) -> np.ndarray:
    """The fold (n_samples,) that holds each sample out, or −1. Copies and groups stay whole."""
    X, y, _ = task.train
    folds = shuffled_folds(y, _N_FOLDS, join_groups(group_copies(X), task.groups), seed)
    held = np.bincount(folds[folds >= 0]).cumsum()
    return np.where(folds <= np.searchsorted(held, _ENOUGH_HELD_OUT), folds, -1)


def _probabilities(committee: Committee, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    decisions = in_threads(lambda rows: committee.decide(X[rows]), committee.blocks(len(X)), n_jobs)
    return np.vstack([decision.probabilities for decision in decisions])
