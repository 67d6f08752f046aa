"""The stages of a dictionary method that choose (§5.1). Nothing here looks at the test set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sdlrepro._base.values import Options, Preprocess
from sdlrepro.benchmark.records import GridPoint, Label, Trial, Tuning
from sdlrepro.benchmark.runs import Search
from sdlrepro.benchmark.selection import best_of, spelled_out, validate
from sdlrepro.benchmark.stages import Validation, shortlist
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, unweighted


def tune(label: Label, data: Dataset, search: Search[Settings], rec: Tuning | None) -> Tuning:
    """Each choice's mean error over the folds. SDL-D's path begins at REC, which is scored too."""
    inherited, errors, choices = rec.chosen if rec else {}, [], list[Options]()
    settings = search.base.updated(inherited)
    has_start = settings.method == "sdl-d" and settings.init == "rec"
    for training, validation in _split(data, search.folds, settings.preprocess):
        choices = choices or spelled_out(search.grid, training) + [{"method": "rec"}] * has_start
        candidates = validate(training, validation, settings, choices, search.folds.seed)
        errors.append([candidate.error for candidate in candidates])
    means = np.mean(errors, axis=0).round(9).tolist()
    candidates = [one._replace(error=mean) for one, mean in zip(candidates, means, strict=True)]
    start_error = candidates.pop().error if has_start else None
    trials, best = [Trial(one.choice, one.error) for one in candidates], best_of(candidates)
    return Tuning(label, trials, trials.index(Trial(*best[:2])), inherited, start_error)


def cross_validate(data: Dataset, tuned: Tuning, validation: Validation) -> GridPoint:
    """The error on each fold, at the end of the path. Each fold trains with its own seed."""
    settings = validation.settings.updated(tuned.final)
    if validation.skips_path:
        settings = replace(settings, mu=settings.mu[-1:])
    splits = zip(
        _split(data, validation.folds, settings.preprocess), validation.seeds, strict=False
    )
    errors = [validate(*split, settings, [{}], seed)[-1].error for split, seed in splits]
    return GridPoint(tuned.label, settings.n_components, settings.kappa, errors)


def retrain_finalist(
    data: Dataset, tuned: Tuning, points: Sequence[GridPoint], validation: Validation, place: int
) -> GridPoint:
    """Score one of the cheap search's best points with the settings of the final sets."""
    settings = validation.settings.updated(shortlist(points)[place].options)
    return cross_validate(data, tuned, replace(validation, settings=settings))


def _split(data: Dataset, folds: Folds, how: Preprocess) -> Iterator[tuple[Samples, Samples]]:
    X, y = data.X_train, data.y_train
    for fold in draw_folds(y, folds, data.groups_train):
        training, validation = (unweighted(preprocess(X[rows], how), y[rows]) for rows in fold)
        yield training, validation
