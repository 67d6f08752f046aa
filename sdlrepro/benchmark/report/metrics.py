"""How good some predictions are, as one number. Tables and tests know no more of the targets."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from sdlrepro.benchmark.predictions import Predictions


class Metric(NamedTuple):
    title: str
    of: Callable[[Predictions], float]
    sign: int = 1  # −1 if smaller is better
    whole: float | None = 1  # the value that is 100%; None if it is no share
    losses: Callable[[Predictions], np.ndarray] | None = None  # (n_test,), if it is their mean
    has_unit: bool = False  # that of the targets, so that it differs between data sets

    @property
    def heading(self) -> str:
        return self.title + " (%)" * bool(self.whole)

    def shown(self, values: Any) -> Any:
        """Shares are shown in percent."""
        return values * (100 / self.whole if self.whole else 1)

    def places(self, values: Any) -> int:
        """The decimals to show of some values that stand side by side."""
        least = np.fmin.reduce([*filter(None, values), np.nan])
        if self.has_unit and least > 0:
            return max(2 - math.floor(math.log10(least)), 0)
        return 1 if self.whole else 3


def by_class(run: Predictions, n_classes: int = 0) -> dict[str, np.ndarray]:
    """A class that is never there has no recall, and one that is never named no precision."""
    n_classes = n_classes or max(run.y.max(), run.predicted.max()) + 1
    hits, support, named = (
        np.bincount(labels, minlength=n_classes)
        for labels in (run.y[run.y == run.predicted], run.y, run.predicted)
    )
    with np.errstate(invalid="ignore"):
        f1 = 2 * hits / (support + named)
        return {"n_test": support, "recall": hits / support, "precision": hits / named, "f1": f1}


def _misses(run: Predictions) -> np.ndarray:
    """The percentage of each sample's targets that are wrong."""
    return (100.0 * (run.predicted != run.y)).reshape(len(run.y), -1).mean(axis=1)


def _hits(run: Predictions) -> np.ndarray:
    return 1.0 * (run.predicted == run.y)


def _auc(run: Predictions) -> float:
    """The mean, over the classes that are there, of the AUC for that class against the rest."""
    present, counts = np.unique(run.y, return_counts=True)
    if len(present) < 2 or run.scores is None or not np.isfinite(run.scores).all():
        return np.nan
    ranks = rankdata(run.scores[:, present], axis=0)
    sums = (ranks * (run.y[:, None] == present)).sum(axis=0)
    areas = (sums - counts * (counts + 1) / 2) / (counts * (len(run.y) - counts))
    # Of two probabilities, the second keeps the digits that the first has rounded away.
    return float(areas[-1] if len(present) == 2 else areas.mean())


def _rmse(run: Predictions) -> float:
    return np.sqrt(np.mean((run.predicted - run.y) ** 2))


def _r2(run: Predictions) -> float:
    return 1 - (_rmse(run) / run.y.std()) ** 2 if np.ptp(run.y) else np.nan


def _coverage(run: Predictions) -> float:
    if run.scores is None:
        return np.nan
    return float(np.mean((run.scores[:, 0] <= run.y) & (run.y <= run.scores[:, 1])))


ERROR = Metric("error", lambda run: _misses(run).mean(), -1, 100, _misses)
# By the names that the config and scores.csv give them.
METRICS = {
    "accuracy": Metric("accuracy", lambda run: _hits(run).mean(), losses=_hits),
    "balanced_accuracy": Metric(
        "balanced accuracy", lambda run: np.nanmean(by_class(run)["recall"])
    ),
    "macro_f1": Metric("macro F1", lambda run: np.nanmean(by_class(run)["f1"])),
    "auc": Metric("AUC", _auc),
    "rmse": Metric("RMSE", _rmse, -1, None, has_unit=True),
    "mae": Metric("MAE", lambda run: abs(run.predicted - run.y).mean(), -1, None, has_unit=True),
    "r2": Metric("R²", _r2, 1, None),
    "coverage": Metric("coverage", _coverage),
    "recall": Metric("recall", lambda run: by_class(run, 2)["recall"][1]),
    "false_alarms": Metric("false alarms", lambda run: 1 - by_class(run, 2)["recall"][0]),
}
