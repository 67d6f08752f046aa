"""Variations on a column of Table 1: shifts, ablations, multiclass forms and few labels."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdlrepro._base.values import Options
from sdlrepro.benchmark.baselines import fit, search
from sdlrepro.benchmark.records import Label, Score
from sdlrepro.benchmark.scoring import calibration, score
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.splits import subsample
from sdlrepro.learning.voting import elect
from sdlrepro.replication.specs import Variant
from sdlrepro.replication.variants.shifts import with_shifts


def run_variant(
    label: Label, data: Dataset, variant: Variant, tuned: Options, points: Sequence[Options] = ({},)
) -> Score:
    """Train one entry of `extensions.variants` on top of its column's tuning, and score it.

    The sets take the `points` of the (k, κ) grid in turn. Like tuning, a search comes before that.
    """
    classifier, seed = variant.classifier.updated(tuned | variant.options), variant.folds.seed
    labelled = subsample(data.y_train, variant.n_labelled, seed)
    unlabelled = np.setdiff1d(np.arange(len(data.y_train)), labelled)

    def gather(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Shifts follow the split, so that no copy of a validation image is trained on.
        X, y = data.X_train[rows], data.y_train[rows]
        if variant.shifts:
            X, y = with_shifts(X, y, data.image_shape, variant.shifts)
        if classifier.options.get("semi_supervised"):
            X, y = np.vstack([X, data.X_train[unlabelled]]), np.r_[y, np.full(len(unlabelled), -1)]
        return X, y

    trials, best = search(classifier, variant.search, data, variant.folds, labelled, gather)
    changes = variant.options | ({} if best is None else trials[best].choice)
    chosen = [classifier.updated(point | changes) for point in points]
    began = time.process_time()
    sets = [
        fit(chosen[index % len(chosen)], *gather(labelled), data, seed + index, labelled)
        for index in range(variant.sets)
    ]
    seconds, X = time.process_time() - began, sets[0].prepare(data.X_test)

    if len(sets) > 1:
        predicted = elect(one.model._voice(X)[0] for one in sets)
    else:
        predicted = sets[0].predict(data.X_test)
    result = score(label, len(labelled), predicted, data.y_test, chosen[0].options)
    if len(sets) == 1 and hasattr(sets[0].model, "predict_proba"):
        loss, error = calibration(sets[0].model.predict_proba(X), data.y_test)
        result = replace(result, log_loss=loss, calibration_error=error)
    if classifier.estimator == "sdlrepro.SDLClassifier":
        result = replace(result, n_atoms=math.prod(sets[0].model.components_.shape[:2]))
        lambda0s = np.concatenate([one.model.lambda0_ for one in sets])
        if chosen[0].options["rescale"] and np.isfinite(lambda0s).all():
            result = replace(result, lambda0s=(float(lambda0s.min()), float(lambda0s.max())))
    return replace(result, trials=trials, fit_seconds=seconds)
