"""The rows of tuning.csv and cross_validation.csv: every validation score behind Table 1."""

from collections.abc import Iterable

import pandas as pd

from sdlrepro.records import GridPoint, Tuning


def tuning_rows(tunings: Iterable[Tuning]) -> pd.DataFrame:
    def shown(key: str, value: object) -> object:
        return value[-1] if key == "mu" and isinstance(value, list) else value

    rows = [
        (
            tuning.label.dataset,
            tuning.label.method,
            "; ".join(f"{key} = {shown(key, value)}" for key, value in trial.choice.items()),
            trial.error,
            index == tuning.best,
        )
        for tuning in tunings
        for index, trial in enumerate(tuning.trials)
    ]
    return pd.DataFrame(rows, columns=["dataset", "method", "setting", "error", "chosen"])


def grid_rows(points: Iterable[GridPoint]) -> pd.DataFrame:
    rows = [
        (point.label.dataset, point.label.method, point.n_components, point.kappa, fold, error)
        for point in points
        for fold, error in enumerate(point.errors)
    ]
    columns = ["dataset", "method", "n_components", "kappa", "fold", "error"]
    return pd.DataFrame(rows, columns=columns)
