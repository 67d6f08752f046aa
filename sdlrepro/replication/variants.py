"""Variations on a column of Table 1: shifts, ablations, multiclass forms and few labels."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdlrepro.benchmark.baselines import Fitted, Samples, fit, tune
from sdlrepro.benchmark.predictions import Answers, Training
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.runs import Finished
from sdlrepro.benchmark.stages import ranked
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.splits import subsample
from sdlrepro.learning.voting import elect
from sdlrepro.replication.records import Variant

_DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))


class Vote(NamedTuple):
    sets: list[Fitted]
    training: Training

    def predict(self, X: Samples) -> Answers:
        return Answers(elect(one.estimators[0]._voice(one.prepare(X))[0] for one in self.sets))


def train(data: Dataset, variant: Variant, finished: Finished) -> Fitted | Vote:
    """Train one entry of `extensions.variants` on top of its column's tuning.

    The sets take the ranked points of the (k, κ) grid in turn. Like tuning, a search comes first.
    """
    assert finished.tuned
    classifier = variant.search.base.updated(finished.tuned.chosen | variant.options)
    labelled = subsample(data.y_train, variant.n_labelled, seed := variant.search.folds.seed)
    unlabelled = np.setdiff1d(np.arange(len(data.y_train)), labelled)

    def gather(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Shifts follow the split, so that no copy of a validation image is trained on.
        X, y = data.X_train[rows], data.y_train[rows]
        if variant.shifts:
            X, y = with_shifts(X, y, data.image_shape, variant.shifts)
        if classifier.options.get("semi_supervised"):
            X, y = np.vstack([X, data.X_train[unlabelled]]), np.r_[y, np.full(len(unlabelled), -1)]
        return X, y

    own = tune(Label("", ""), data, replace(variant.search, base=classifier), labelled, gather)
    points = [point.options for point in ranked(finished.points, finished.finalists)]
    chosen = [
        classifier.updated(one | variant.options | own.chosen) for one in points or [variant.point]
    ]
    began = time.process_time()
    sets = [
        fit(chosen[index % len(chosen)], *gather(labelled), data, seed + index, labelled)
        for index in range(variant.sets)
    ]
    training = replace(
        sets[0].training, trials=own.trials, final_seconds=time.process_time() - began
    )
    if classifier.estimator == "sdlrepro.SDLClassifier":
        models = [one.estimators[0] for one in sets]
        training = replace(training, n_atoms=math.prod(models[0].components_.shape[:2]))
        lambda0s = np.concatenate([model.lambda0_ for model in models])
        if training.options["rescale"] and np.isfinite(lambda0s).all():
            training = replace(training, lambda0s=(float(lambda0s.min()), float(lambda0s.max())))
    return Vote(sets, training) if len(sets) > 1 else sets[0]._replace(training=training)


def with_shifts(
    X: np.ndarray, y: np.ndarray, image_shape: tuple[int, ...] | None, radius: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Append copies moved up, down, left and right by each of 1 … `radius` pixels.

    X (n, n_features) and y (n,) give (1 + 4·radius)·n rows, where row i comes from row i mod n.
    Uncovered pixels take the image's own background, the median of its border.
    """
    if image_shape is None:
        raise ValueError("shifts need images, and these samples have no image shape")
    height, width = image_shape[:2]
    if not 0 <= radius < min(height, width):
        raise ValueError(f"radius must lie between 0 and {min(height, width) - 1}, not {radius}")

    images = X.reshape(-1, *image_shape)
    border = np.ones((height, width), bool)
    border[1:-1, 1:-1] = False
    offsets = [(0, 0)]
    offsets += [(s * down, s * right) for s in range(1, radius + 1) for down, right in _DIRECTIONS]
    shifted = np.empty((len(offsets), *images.shape), np.result_type(X, np.float32))
    shifted[:] = np.median(images[:, border], axis=1)[:, None, None]
    for copy, (down, right) in zip(shifted, offsets, strict=True):
        kept = images[:, _covered(-down, height), _covered(-right, width)]
        copy[:, _covered(down, height), _covered(right, width)] = kept
    return shifted.reshape(-1, X.shape[1]), np.tile(y, len(offsets))


def _covered(offset: int, length: int) -> slice:
    """The part of an axis that an image still covers after moving by `offset`."""
    return slice(max(offset, 0), length + min(offset, 0))
