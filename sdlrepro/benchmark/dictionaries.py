"""The stages of a dictionary method that choose (§5.1). Nothing here looks at the test set."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdlrepro._base.values import Grid, Options, Preprocess, every_choice
from sdlrepro.benchmark.records import GridPoint, Label, Trial, Tuning, central_best
from sdlrepro.benchmark.runs import Search
from sdlrepro.benchmark.stages import Validation, shortlist
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.data.splits import Folds, draw_folds
from sdlrepro.learning.defaults import measure_spread
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Samples, Task, unweighted
from sdlrepro.learning.training import Trained, error_rate, train

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    """One choice, at one point of its path."""

    choice: Options  # the arguments that were searched
    error: float
    trained: Trained


def validate(
    training: Samples, validation: Samples, settings: Settings, choices: list[Options], seed: int
) -> list[Candidate]:
    """Train each of the choices on top of `settings`, and score it at each μ of its path.

    Training never sees `validation`, so the γ rule cannot fit it.
    """
    task = Task(training, int(training.y.max()) + 1)
    paths = train(task, list(map(settings.updated, choices)), seed, verbose=True)
    candidates = []
    for searched, path in zip(choices, paths, strict=True):
        for point in path:
            has_path = searched.get("method", settings.method) == "sdl-d"
            choice = searched | ({"mu": list(point.path)} if has_path else {})
            error = 100 * error_rate(point.committee, validation)
            log.info("%s: %.2f%% on validation", choice, error)
            candidates.append(Candidate(choice, error, point))
    return candidates


def best_of(candidates: list[Candidate]) -> Candidate:
    """A tie goes to the inside of the grid, and then to the end of the path."""
    choices, errors, _ = zip(*candidates, strict=True)
    return candidates[central_best(choices, errors, last=True)]


def spelled_out(grid: Grid, training: Samples) -> list[Options]:
    """Every choice of the grid, with the value that suits these samples in place of each None."""
    usual = measure_spread(training).strengths(Settings())._asdict()
    return every_choice(
        {
            key: list(dict.fromkeys(usual[key] if value is None else value for value in values))
            for key, values in grid.items()
        }
    )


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
