"""Training the dictionaries on the labels, by differentiating through the lasso.

As in the paper, the atoms learn together with a linear classifier, the tutor. The head is stronger
and takes over afterwards, but it fits the features so closely that it would hold the atoms still.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from sdlrepro._base.threads import in_threads
from sdlrepro.learning.adam import Adam
from sdlrepro.learning.task import Samples
from sdlrepro.pooled.calibration import Labels
from sdlrepro.pooled.features import Block, Extractor, Features, blocks_of, fill_with_means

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


class Tutor(NamedTuple):
    """A softmax classifier on gains·(features − centre)."""

    slopes: np.ndarray  # (n_classes, n_features)
    bias: np.ndarray  # (n_classes,)
    centre: np.ndarray  # (n_features,)
    gains: np.ndarray  # (n_features,)


class Lesson(NamedTuple):
    """Sums over some samples."""

    loss: float
    gradients: list[np.ndarray]  # in each dictionary's atoms, in the slopes and in the bias
    deviation: np.ndarray  # of the features from the centre


def usual_steps(features: Features) -> int:
    """A large sample teaches the atoms as much as several small ones, and costs as much."""
    extractor = features.extractor
    n_patches = sum(len(each.scale.grid(extractor.shape.width)) for each in extractor.dictionaries)
    n_steps = min(_PASSES * len(features.inputs) / _BATCH_SIZE, _MAX_STEPS)
    return math.ceil(n_steps * min(_USUAL_PATCHES / n_patches, 1))


def supervise(
    features: Features, labels: Labels, n_steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Step the extractor's atoms in place. Yield each batch's mean loss."""
    extractor, inputs = features.extractor, features.inputs
    tutor = _new_tutor(
        features, rng.permutation(len(inputs))[:_SAMPLES_FOR_SCALE], labels.n_classes
    )
    dictionaries = [dictionary.atoms for dictionary in extractor.dictionaries]
    adam = Adam([*dictionaries, tutor.slopes, tutor.bias], n_on_sphere=len(dictionaries))

    def learn_from(block: Block) -> Lesson:
        own = Samples(block.of(inputs), labels.y[block.rows], labels.weights[block.rows])
        return lesson(extractor, tutor, own)

    for step in range(n_steps):
        batch = rng.choice(len(inputs), min(_BATCH_SIZE, len(inputs)), replace=False)
        blocks = blocks_of(inputs, batch, most=_BATCH_SIZE // 2)
        losses, parts, deviations = zip(
            *in_threads(learn_from, blocks, features.n_jobs), strict=True
        )
        gradients = [np.sum(own, axis=0) / len(batch) for own in zip(*parts, strict=True)]
        gradients[-2] += _DECAY * tutor.slopes
        pace = min(1.0, 2 * (1 - step / n_steps))
        reach = _ATOM_RATE * pace * min((step + 1) / min(_WARM_UP, n_steps / 2), 1) ** 2
        rates = [reach / math.sqrt(atoms.shape[1]) for atoms in dictionaries]
        adam.step(gradients, [*rates, _SLOPE_RATE * pace, _BIAS_RATE * pace])
        tutor.centre[:] += _DRIFT * sum(deviations) / len(batch)
        yield sum(losses) / len(batch)


def lesson(extractor: Extractor, tutor: Tutor, samples: Samples) -> Lesson:
    """The tutor's weighted log loss on one block, and its gradient."""
    inputs, y, weights = samples
    coded = list(extractor.code(prepared := extractor.prepare(inputs)))
    deviations = extractor.features(prepared, coded) - tutor.centre
    deviations[is_gap := np.isnan(deviations)] = 0
    scaled, rows = tutor.gains * deviations, np.arange(len(y))
    logs = log_softmax(scaled @ tutor.slopes.T + tutor.bias, axis=1)
    by_logits = np.exp(logs)
    by_logits[rows, y] -= 1
    by_logits *= weights[:, None]
    by_features = np.where(is_gap, 0, by_logits @ tutor.slopes * tutor.gains)
    by_atoms = [traced.by_atoms for traced in extractor.trace_back(prepared, coded, by_features)]
    gradients = [*by_atoms, by_logits.T @ scaled, by_logits.sum(axis=0)]
    return Lesson(float(-weights @ logs[rows, y]), gradients, deviations.sum(axis=0))


def _new_tutor(features: Features, rows: np.ndarray, n_classes: int) -> Tutor:
    """It knows nothing yet. Its gains give every pooling the same share of a unit variance."""
    extractor, known = features.extractor, features.of(rows)
    centre, gains = fill_with_means(known).astype(np.float32), np.zeros(known.shape[1], np.float32)
    for name in extractor.pooling_names:
        variance = known[:, (own := extractor.columns_of(name))].var(axis=0).sum()
        gains[own] = (len(extractor.pooling_names) * variance + _LEAST_VARIANCE) ** -0.5
    slopes = np.zeros((n_classes, len(gains)), np.float32)
    return Tutor(slopes, np.zeros(n_classes, np.float32), centre, gains)
