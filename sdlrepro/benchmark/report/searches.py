"""Every validation score behind a choice, as the rows of CSVs."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from sdlrepro.benchmark.records import GridPoint, Trial, Tuning

TRIAL_COLUMNS = ["setting", "error", "chosen", "at_edge"]
_POINT = ["dataset", "method", "n_components", "kappa"]


def tuning_rows(tunings: Iterable[Tuning]) -> pd.DataFrame:
    rows = []
    for tuning in tunings:
        cell = (tuning.label.dataset, tuning.label.method)
        best = None if tuning.best is None or tuning.falls_back else tuning.trials[tuning.best]
        rows += [(*cell, *row) for row in trial_rows(tuning.trials, best)]
        if tuning.start_error is not None:
            rows.append((*cell, "the REC start", tuning.start_error, tuning.falls_back, ""))
    return pd.DataFrame(rows, columns=["dataset", "method", *TRIAL_COLUMNS])


def grid_rows(points: Iterable[GridPoint]) -> pd.DataFrame:
    rows = [
        (*_named(point), fold, error) for point in points for fold, error in enumerate(point.errors)
    ]
    return pd.DataFrame(rows, columns=[*_POINT, "fold", "error"])


def pick_rows(
    rankings: Iterable[list[GridPoint]], cheap: list[GridPoint], n_best: int
) -> pd.DataFrame:
    """Each cell's finalists, or else the points that train its sets."""
    searched, rows = {_named(point): point for point in cheap}, []
    grid = [Trial(point.options, point.error) for point in cheap]
    for ranking in rankings:
        is_retrained = any(point != searched[_named(point)] for point in ranking)
        for rank, point in enumerate(ranking if is_retrained else ranking[:n_best], start=1):
            errors = searched[_named(point)].error, point.error if is_retrained else None
            edges = " ".join(_edges(Trial(point.options, None), grid))
            rows.append((*_named(point), *errors, rank, rank <= n_best, edges))
    columns = [*_POINT, "cheap_error", "full_length_error", "rank", "chosen", "at_edge"]
    return pd.DataFrame(rows, columns=columns)


def _named(point: GridPoint) -> tuple[str, str, int, float]:
    return point.label.dataset, point.label.method, point.n_components, point.kappa


def trial_rows(trials: Sequence[Trial], best: Trial | None) -> Iterator[tuple[Any, ...]]:
    for trial in trials:
        text = "; ".join(f"{key} = {_shown(key, value)}" for key, value in trial.choice.items())
        yield text, trial.error, trial == best, " ".join(_edges(trial, trials)) * (trial == best)


def _shown(key: str, value: object) -> object:
    """A path in μ goes by its end, and by how many stages it has spent there."""
    if key != "mu" or not isinstance(value, list):
        return value
    return f"{value[-1]}" + f" (×{value.count(value[-1])})" * (value.count(value[-1]) > 1)


def _edges(best: Trial, trials: Sequence[Trial]) -> Iterator[str]:
    """The arguments of which `best` has the least or the greatest of several numbers tried."""
    for key, value in best.choice.items():
        tried = [trial.choice[key] for trial in trials]
        is_scale = all(isinstance(one, Real) and not isinstance(one, bool) for one in tried)
        if is_scale and min(tried) < max(tried) and value in (min(tried), max(tried)):
            yield key
