"""The rows of tuning.csv and cross_validation.csv: every validation score behind Table 1."""

from collections.abc import Iterable

import pandas as pd

from sdlrepro.records import GridPoint, Tuning


def tuning_rows(tunings: Iterable[Tuning]) -> pd.DataFrame:
    def shown(key: str, value: object) -> object:
        return value[-1] if key == "mu" and isinstance(value, list) else value

    rows = []
    for tuning in tunings:
        cell = (tuning.label.dataset, tuning.label.method)
        for index, trial in enumerate(tuning.trials):
            text = "; ".join(f"{key} = {shown(key, value)}" for key, value in trial.choice.items())
            rows.append((*cell, text, trial.error, index == tuning.best and not tuning.falls_back))
        if tuning.start_error is not None:
            rows.append((*cell, "the REC start", tuning.start_error, tuning.falls_back))
    return pd.DataFrame(rows, columns=["dataset", "method", "setting", "error", "chosen"])


def grid_rows(points: Iterable[GridPoint]) -> pd.DataFrame:
    rows = [
        (point.label.dataset, point.label.method, point.n_components, point.kappa, fold, error)
        for point in points
        for fold, error in enumerate(point.errors)
    ]
    columns = ["dataset", "method", "n_components", "kappa", "fold", "error"]
    return pd.DataFrame(rows, columns=columns)
