"""What one column did on one split, and the metrics of that."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from sdlrepro._base.files import read_npz, write_npz


@dataclass(frozen=True, eq=False)
class Result:
    rows: np.ndarray  # (n_test,) among the data set's training and test samples, joined
    y: np.ndarray  # (n_test,)
    predicted: np.ndarray  # (n_test,)
    scores: np.ndarray  # (n_test, n_classes), larger for likelier classes; NaN if it gives none
    are_probabilities: bool
    n_train: int
    fit_seconds: float  # of CPU time, with any search
    predict_seconds: float
    peak_mb: float = np.nan  # of the whole job, with its data

    @property
    def has_scores(self) -> bool:
        return bool(np.isfinite(self.scores).all())

    def by_class(self) -> dict[str, np.ndarray]:
        """A class that is never there has no recall, and one that is never named no precision."""
        hits, support, named = (
            np.bincount(labels, minlength=self.scores.shape[1])
            for labels in (self.y[self.y == self.predicted], self.y, self.predicted)
        )
        with np.errstate(invalid="ignore"):
            f1 = 2 * hits / (support + named)
            return {
                "n_test": support,
                "recall": hits / support,
                "precision": hits / named,
                "f1": f1,
            }

    def metrics(self) -> dict[str, float]:
        classes = self.by_class()
        return {
            "accuracy": float(np.mean(self.y == self.predicted)),
            "balanced_accuracy": float(np.nanmean(classes["recall"])),
            "macro_f1": float(np.nanmean(classes["f1"])),
            "auc": self._auc(),
        }

    def _auc(self) -> float:
        """The mean, over the classes that are there, of the AUC for that class against the rest."""
        present, counts = np.unique(self.y, return_counts=True)
        if len(present) < 2 or not self.has_scores:
            return np.nan
        ranks = rankdata(self.scores[:, present], axis=0)
        sums = (ranks * (self.y[:, None] == present)).sum(axis=0)
        areas = (sums - counts * (counts + 1) / 2) / (counts * (len(self.y) - counts))
        # Of two probabilities, the second keeps the digits that the first has rounded away.
        return float(areas[-1] if len(present) == 2 else areas.mean())


class Failure(NamedTuple):
    reason: str


def save_result(path: str, result: Result | Failure) -> None:
    write_npz(path, result._asdict() if isinstance(result, Failure) else vars(result))


def load_result(path: str) -> Result | Failure:
    values: Any = {name: one if one.ndim else one.item() for name, one in read_npz(path).items()}
    return Failure(**values) if "reason" in values else Result(**values)
