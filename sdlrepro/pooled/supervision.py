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
from sdlrepro.pooled.features import Block, Extractor, blocks_of
from sdlrepro.pooled.head import Head, HeadFitter
from sdlrepro.pooled.svm import signs_of

_BATCH_SIZE = 32
_RATE = 0.05  # the distance that a unit atom moves in a step
_MAX_STEPS = 1000
_PASSES = 10
_DOUBTFUL = 1.2  # the margin below which a sample has a loss, or may soon have one


class Fold(NamedTuple):
    head: Head
    rows: np.ndarray  # the samples that it has not seen, and is not sure of


def doubtful_folds(fitter: HeadFitter, y: np.ndarray) -> list[Fold]:
    margins = (signs_of(y, fitter.scores.shape[1]) * fitter.scores).min(axis=1)
    folds = np.where(margins < _DOUBTFUL, fitter.folds, -1)
    numbers = np.unique(folds[folds >= 0]).tolist()
    return [Fold(fitter.head(number), np.flatnonzero(folds == number)) for number in numbers]


def usual_steps(folds: Sequence[Fold]) -> int:
    n_samples = sum(len(fold.rows) for fold in folds)
    return min(math.ceil(_PASSES * n_samples / _BATCH_SIZE), _MAX_STEPS)


def hinge_loss(
    extractor: Extractor, head: Head, samples: Samples
) -> tuple[float, list[np.ndarray]]:
    """The weighted Σ max(0, 1 ∓ score)², and its gradient in each dictionary, on one block."""
    inputs, y, weights = samples
    coded = list(extractor.code(prepared := extractor.prepare(inputs)))
    features, signs = extractor.features(prepared, coded), signs_of(y, len(head.bias))
    shortfalls = np.maximum(1 - signs * head.scores(features), 0)
    weighted = shortfalls * weights[:, None].astype(shortfalls.dtype)
    by_features = head.trace_back(features, -2 * signs * weighted)
    by_atoms = [traced.by_atoms for traced in extractor.trace_back(prepared, coded, by_features)]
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
    dictionaries = [dictionary.atoms for dictionary in extractor.dictionaries]
    adam = Adam(dictionaries, n_on_sphere=len(dictionaries))

    def loss_of(head: Head, block: Block) -> tuple[float, list[np.ndarray]]:
        own = Samples(block.of(samples.X), samples.y[block.rows], samples.weights[block.rows])
        return hinge_loss(extractor, head, own)

    for step, (head, rows) in zip(range(n_steps), cycle(folds)):
        batch = rng.choice(rows, min(_BATCH_SIZE, len(rows)), replace=False)
        parts = blocks_of(samples.X, batch, most=_BATCH_SIZE // 2)
        losses, gradients = zip(*in_threads(partial(loss_of, head), parts, n_jobs), strict=True)
        rate = _RATE * min(1.0, 2 * (1 - step / n_steps))
        adam.step(
            [np.sum(by_part, axis=0) for by_part in zip(*gradients, strict=True)],
            [rate / math.sqrt(atoms.shape[1]) for atoms in dictionaries],
        )
        yield sum(losses) / len(batch)
