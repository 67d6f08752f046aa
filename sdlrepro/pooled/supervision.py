"""Training the dictionaries on the labels, by differentiating through the lasso.

A head fits its own training samples almost perfectly, so their loss says little about the atoms.
Each sample is therefore scored by the head of the fold that held it out, and the heads stay fixed.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from sdlrepro._base.threads import in_threads
from sdlrepro.learning.adam import Adam
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.features import Extractor
from sdlrepro.pooled.head import Head
from sdlrepro.pooled.svm import signs_of

_BATCH_SIZE = 32
_RATE = 0.05  # the distance that a unit atom moves in a step
_MAX_STEPS = 1000
_PASSES = 10
_DOUBTFUL = 1.2  # the margin below which a sample has a loss, or may soon have one


class Fold(NamedTuple):
    head: Head
    rows: np.ndarray  # the samples that it has not seen, and is not sure of


def doubtful(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (signs_of(y, scores.shape[1]) * scores).min(axis=1) < _DOUBTFUL


def usual_steps(folds: Sequence[Fold]) -> int:
    n_samples = sum(len(fold.rows) for fold in folds)
    return min(math.ceil(_PASSES * n_samples / _BATCH_SIZE), _MAX_STEPS)


def hinge_loss(
    extractor: Extractor, head: Head, samples: Samples
) -> tuple[float, list[np.ndarray]]:
    """The weighted Σ max(0, 1 ∓ score)², and its gradient in each scale's atoms."""
    inputs, y, weights = samples
    coded, signs = extractor.code(inputs), signs_of(y, len(head.bias))
    shortfalls = np.maximum(1 - signs * head.scores(coded.features), 0)
    weighted = shortfalls * weights[:, None].astype(shortfalls.dtype)
    by_features = head.trace_back(coded.features, -2 * signs * weighted)
    by_atoms = [by_atoms for by_atoms, _ in extractor.trace_back(coded, by_features)]
    return float(np.sum(weighted * shortfalls)), by_atoms


def supervise(
    extractor: Extractor,
    folds: Sequence[Fold],
    samples: Samples,
    n_steps: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Iterator[float]:
    """Step the extractor's atoms in place. After each step, yield the batch's mean loss."""
    dictionaries = [coder.atoms for coder in extractor.coders]
    adam = Adam(dictionaries, n_on_sphere=len(dictionaries))
    part_size = min(extractor.shape.block_size, _BATCH_SIZE // 2)

    def loss_of(head: Head, rows: np.ndarray) -> tuple[float, list[np.ndarray]]:
        return hinge_loss(extractor, head, samples.take(rows))

    for step, (head, rows) in zip(range(n_steps), cycle(folds)):
        batch = rng.choice(rows, min(_BATCH_SIZE, len(rows)), replace=False)
        parts = np.array_split(batch, math.ceil(len(batch) / part_size))
        losses, gradients = zip(*in_threads(partial(loss_of, head), parts, n_jobs), strict=True)
        rate = _RATE * min(1.0, 2 * (1 - step / n_steps))
        adam.step(
            [np.sum(by_part, axis=0) for by_part in zip(*gradients, strict=True)],
            [rate / math.sqrt(atoms.shape[1]) for atoms in dictionaries],
        )
        yield sum(losses) / len(batch)
