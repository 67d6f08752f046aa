"""Training the dictionaries on the labels, by differentiating through the lasso.

As in the paper, the atoms learn together with a linear classifier: an auxiliary softmax head, or
least squares for numbers. The real heads are stronger, but they fit the features so closely that
they would hold the atoms still.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from sdlrepro._base.threads import in_threads
from sdlrepro.learning.adam import Adam
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.features import Block, Extractor, Features, blocks_of
from sdlrepro.pooled.pooling import slices
from sdlrepro.pooled.scaling import Moments
from sdlrepro.pooled.targets import Targets

_BATCH_SIZE = 32
_ATOM_RATE = 0.05  # the distance that a unit atom moves in a step
_SLOPE_RATE, _BIAS_RATE = 0.03, 0.01
_DECAY = 1e-4  # the weight of ‖slopes‖²/2
_DRIFT = 0.05  # how quickly the centre follows the features
_WARM_UP = 40  # steps, before which the classifier knows too little to lead the atoms
_SAMPLES_FOR_SCALE = 128
_LEAST_VARIANCE = 1e-4
_MAX_STEPS = 2000
_PASSES = 10
_USUAL_PATCHES = 4096  # in a sample


class Softmax(NamedTuple):
    """A softmax classifier on gains·(features − centre)."""

    slopes: np.ndarray  # (n_classes, n_features)
    bias: np.ndarray  # (n_classes,)
    centre: np.ndarray  # (n_features,)
    gains: np.ndarray  # (n_features,)


class Gradient(NamedTuple):
    """Sums over some samples."""

    loss: float
    gradients: list[np.ndarray]  # in each dictionary's atoms, in the slopes and in the bias
    deviation: np.ndarray  # of the features from the centre


def usual_steps(features: Features) -> int:
    """A large sample teaches the atoms as much as several small ones, and costs as much."""
    extractor = features.extractor
    n_patches = sum(len(each.scale.grid(each.shape.width)) for each in extractor.dictionaries)
    n_steps = min(_PASSES * len(features.inputs) / _BATCH_SIZE, _MAX_STEPS)
    return math.ceil(n_steps * min(_USUAL_PATCHES / n_patches, 1))


def supervise(
    features: Features, targets: Targets, n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Step the extractor's atoms in place. Yield each batch's mean loss."""
    extractor, inputs = features.extractor, features.inputs
    head = _new_softmax(
        features, rng.permutation(len(inputs))[:_SAMPLES_FOR_SCALE], targets.values.shape[1]
    )
    dictionaries = [dictionary.atoms for dictionary in extractor.dictionaries]
    adam = Adam([*dictionaries, head.slopes, head.bias], n_on_sphere=len(dictionaries))
    y = targets.strata if targets.strata.any() else targets.values

    def learn_from(block: Block) -> Gradient:
        own = Samples(block.of(inputs), y[block.rows], targets.weights[block.rows])
        return gradient_of(extractor, head, own)

    for step in range(n_steps):
        batch = rng.choice(len(inputs), min(_BATCH_SIZE, len(inputs)), replace=False)
        blocks = blocks_of(inputs, batch, _BATCH_SIZE // 2, extractor.grain)
        losses, parts, deviations = zip(
            *in_threads(learn_from, blocks, features.n_jobs), strict=True
        )
        gradients = [np.sum(own, axis=0) / len(batch) for own in zip(*parts, strict=True)]
        gradients[-2] += _DECAY * head.slopes
        pace = min(1.0, 2 * (1 - step / n_steps))
        reach = _ATOM_RATE * pace * min((step + 1) / min(_WARM_UP, n_steps / 2), 1) ** 2
        rates = [reach / math.sqrt(atoms.shape[1]) for atoms in dictionaries]
        adam.step(gradients, [*rates, _SLOPE_RATE * pace, _BIAS_RATE * pace])
        head.centre[:] += _DRIFT * sum(deviations) / len(batch)
        yield sum(losses) / len(batch)


def gradient_of(extractor: Extractor, head: Softmax, samples: Samples) -> Gradient:
    """The head's weighted loss on one block, and its gradient. y is classes (n,), or numbers."""
    inputs, y, weights = samples
    codings = list(extractor.code(inputs))
    deviations = np.hstack(list(extractor.pool(codings).values())) - head.centre
    deviations[is_gap := np.isnan(deviations)] = 0
    scaled, rows = head.gains * deviations, np.arange(len(y))
    logits = scaled @ head.slopes.T + head.bias
    if y.ndim == 1:
        by_logits = np.exp(logs := log_softmax(logits, axis=1))
        by_logits[rows, y] -= 1
        losses = -logs[rows, y]
    else:
        by_logits = logits - y.astype(logits.dtype)
        losses = np.vecdot(by_logits, by_logits) / 2
    by_logits *= weights[:, None]
    by_features = np.where(is_gap, 0, by_logits @ head.slopes * head.gains)
    columns = zip(extractor.pools, slices(map(extractor.size, extractor.pools)), strict=True)
    by_pool = {pool: by_features[:, own] for pool, own in columns}
    by_atoms = [own for own, _ in extractor.go_back(codings, by_pool, {})]
    gradients = [*by_atoms, by_logits.T @ scaled, by_logits.sum(axis=0)]
    return Gradient(float(weights @ losses), gradients, deviations.sum(axis=0))


def _new_softmax(features: Features, rows: np.ndarray, n_classes: int) -> Softmax:
    """It knows nothing yet. Its gains give every pooling the same share of a unit variance."""
    known, centres, gains = features.of(rows), [], []
    for own in known.values():
        centres.append((moments := Moments.of(own)).means)
        variance = moments.spreads @ moments.spreads
        gains.append(np.full_like(centres[-1], (len(known) * variance + _LEAST_VARIANCE) ** -0.5))
    slopes = np.zeros((n_classes, features.extractor.n_features), np.float32)
    return Softmax(slopes, np.zeros(n_classes, np.float32), np.hstack(centres), np.hstack(gains))
