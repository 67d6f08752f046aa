"""The searches of Table 1's protocol (§5.1): tune once, and then cross-validate (k, κ).

Nothing here looks at the test set.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sdlrepro._base.values import Grid, Options, Preprocess
from sdlrepro.benchmark.records import GridPoint, Label, Trial, Tuning
from sdlrepro.benchmark.selection import best_of, spelled_out, validate
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, unweighted


def tune(
    label: Label,
    data: Dataset,
    settings: Settings,
    grid: Grid,
    folds: Folds,
    inherited: Options,
) -> Tuning:
    """Each choice's mean error over the folds. SDL-D's path begins at REC, which is scored too."""
    settings, errors, choices = settings.updated(inherited), [], list[Options]()
    has_start = settings.method == "sdl-d" and settings.init == "rec"
    for training, validation in _split(data, folds, settings.preprocess):
        choices = choices or spelled_out(grid, training) + [{"method": "rec"}] * has_start
        candidates = validate(training, validation, settings, choices, folds.seed)
        errors.append([candidate.error for candidate in candidates])
    means = np.mean(errors, axis=0).round(9).tolist()
    candidates = [one._replace(error=mean) for one, mean in zip(candidates, means, strict=True)]
    start_error = candidates.pop().error if has_start else None
    trials, best = [Trial(one.choice, one.error) for one in candidates], best_of(candidates)
    return Tuning(label, trials, trials.index(Trial(*best[:2])), inherited, start_error)


def cross_validate(
    data: Dataset, settings: Settings, folds: Folds, seeds: list[int]
) -> list[float]:
    """The error on each fold, at the end of the path. Each fold trains with its own seed."""
    splits = zip(_split(data, folds, settings.preprocess), seeds, strict=False)
    return [validate(*split, settings, [{}], seed)[-1].error for split, seed in splits]


def score_point(
    label: Label,
    data: Dataset,
    settings: Settings,
    skips_path: bool,
    folds: Folds,
    seeds: list[int],
) -> GridPoint:
    """The same for one (k, κ) of the grid. `skips_path` trains at the last μ alone."""
    errors = cross_validate(
        data, replace(settings, mu=settings.mu[-1:]) if skips_path else settings, folds, seeds
    )
    return GridPoint(label, settings.n_components, settings.kappa, errors)


def _split(data: Dataset, folds: Folds, how: Preprocess) -> Iterator[tuple[Samples, Samples]]:
    X, y = data.X_train, data.y_train
    for fold in draw_folds(y, folds, data.groups_train):
        training, validation = (unweighted(preprocess(X[rows], how), y[rows]) for rows in fold)
        yield training, validation
