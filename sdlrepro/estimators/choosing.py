"""Which point of SDL's path `SDLClassifier` keeps. The REC start counts as one."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdlrepro.estimators.labels import hold_out
from sdlrepro.learning.feasibility import check_feasible, warn_if_slow
from sdlrepro.learning.settings import Settings
from sdlrepro.learning.task import Task
from sdlrepro.learning.training import Train, Trained, error_rate

_SLACK = 0.03  # REC has no λ₀, so one that the user gave is dropped only for a larger gain
_SPOT_CHECK = 200  # training samples
_COLLAPSE = 0.1  # more errors on them than the start makes


class Choice(NamedTuple):
    kept: Trained
    errors: list[float]  # on validation, at each point of the path; NaN if there was none
    start_error: float = np.nan


def choose(task: Task, settings: Settings, train: Train, rng: np.random.Generator) -> Choice:
    trial = task
    if task.held_out is None and settings.validation_fraction and len(settings.path) > 1:
        trial = hold_out(task, settings.validation_fraction, rng)
        if trial is task:
            _warn("mu was not validated: too few distinct samples or groups. The last is kept.")
    refits = trial is not task and not settings.rescale
    check_feasible(settings, task)
    warn_if_slow(settings, task.n_classes)

    start = replace(settings, method="rec")
    starts = [start] if settings.method != "rec" and settings.init == "rec" else []
    path, *firsts = train(trial, [settings, *starts])
    if trial.held_out is None:
        kept = path[-1]
        if firsts and (collapse := _collapse(firsts[0][0], kept, task, rng)):
            if settings.lambda0 or settings.learning_rate:
                _warn(f"{collapse} Leave lambda0 and learning_rate at None, or validate the model.")
            else:
                _warn(f"{collapse} The REC start is kept.")
                kept = firsts[0][0]
        return Choice(kept, [np.nan] * len(path))

    errors = [error_rate(point.committee, trial.held_out) for point in path]
    start_error = error_rate(firsts[0][0].committee, trial.held_out) if firsts else np.nan
    if min(errors) > start_error + (_SLACK if settings.lambda0 else 1e-12):
        _warn(
            f"{settings.method.upper()} had {min(errors):.1%} error on {len(trial.held_out.y)} "
            f"validation samples, and its REC start {start_error:.1%}, so REC is kept."
        )
        return Choice((train(task, starts) if refits else firsts)[0][0], errors, start_error)

    kept = path[-1 - np.argmin(np.round(errors[::-1], 12))]  # a tie goes to the later point
    if refits:
        (*_, kept), *firsts = train(task, [replace(settings, mu=kept.path), *starts])
        if firsts and (collapse := _collapse(firsts[0][0], kept, task, rng)):
            _warn(f"{collapse} The REC start is kept.")
            kept = firsts[0][0]
    return Choice(kept, errors, start_error)


def _collapse(start: Trained, end: Trained, task: Task, rng: np.random.Generator) -> str | None:
    samples = task.train.take(rng.permutation(len(task.train.y))[:_SPOT_CHECK])
    before, after = (error_rate(point.committee, samples) for point in (start, end))
    if after <= before + _COLLAPSE:
        return None
    return f"Training raised the error on its own samples from {before:.0%} to {after:.0%}."


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)
