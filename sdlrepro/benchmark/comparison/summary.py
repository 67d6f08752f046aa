"""From every split's result to means, ranks and tests."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sdlrepro.benchmark.comparison.resampling import Draw
from sdlrepro.benchmark.comparison.results import Failure, Result
from sdlrepro.benchmark.comparison.significance import LEVEL, corrected_t_test, holm, wilcoxon_test
from sdlrepro.benchmark.records import Label

ROW = ["dataset", "n_per_class"]  # what names a row of the table; n_per_class is 0 if it is not set
METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro F1",
    "auc": "AUC",
}


def score_rows(results: Iterable[tuple[Label, Draw, Result | Failure]]) -> pd.DataFrame:
    """A row for each data set, column and split."""
    sizes = ["n_train", "n_test", "fit_seconds", "predict_seconds"]
    rows = []
    for label, draw, result in results:
        row: dict[str, Any] = {
            "dataset": label.dataset,
            "method": label.method,
            "split": draw.number,
        }
        row["n_per_class"] = draw.n_per_class or 0
        if isinstance(result, Failure):
            rows.append(row | {"failure": result.reason})
        else:
            values = (result.n_train, len(result.y), result.fit_seconds, result.predict_seconds)
            rows.append(row | result.metrics() | dict(zip(sizes, values, strict=True)))
    columns = ["dataset", "method", "split", "n_per_class", *METRICS, *sizes, "failure"]
    kinds = {**dict.fromkeys([*METRICS, *sizes], float), "failure": object}
    return pd.DataFrame(rows, columns=columns).astype(kinds)


def against_one(means: pd.DataFrame, other: str) -> pd.DataFrame:
    """A row for each method but `other`, from data sets by methods. The larger mean wins."""
    gaps = means.drop(columns=other).sub(means[other], axis=0)
    p_values = pd.Series({name: wilcoxon_test(gaps[name].dropna().to_numpy()) for name in gaps})
    columns = {
        "wins": (gaps > 0).sum(),
        "ties": (gaps == 0).sum(),
        "losses": (gaps < 0).sum(),
        "wilcoxon_p": p_values,
        "holm_p": pd.Series(holm(p_values), p_values.index),
    }
    return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: pd.DataFrame  # as `score_rows` gives them
    metric: str
    compare_with: str

    @property
    def methods(self) -> list[str]:
        return self.scores["method"].unique().tolist()

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each cell. One that lacks a split has no mean, which luck might flatter."""
        cells = []
        for (dataset, n), row in self.scores.groupby(ROW, sort=False):
            by_split = row.pivot(index="split", columns="method", values=self.metric)
            for method, own in row.groupby("method", sort=False):
                values, gaps = by_split[method], by_split[method] - by_split[self.compare_with]
                is_tested = method != self.compare_with and gaps.notna().all()
                sizes = own["n_train"].mean(), own["n_test"].mean()
                reasons = own["failure"].dropna().tolist()
                if not reasons and values.isna().any():
                    reasons = ["it has no AUC: it gives no scores, or a test set has one class"]
                cells.append(
                    {
                        "dataset": dataset,
                        "n_per_class": n,
                        "method": method,
                        "metric": self.metric,
                        "mean": values.mean(skipna=False),
                        "sd": values.std(skipna=False),
                        "n_splits": len(values),
                        "difference": gaps.mean() if is_tested else np.nan,
                        "p_value": corrected_t_test(gaps.to_numpy(), *sizes)
                        if is_tested
                        else np.nan,
                        "failure": reasons[0] if reasons else None,
                    }
                )
        return pd.DataFrame(cells)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Data sets by methods. A learning curve counts once, by its end."""
        last = self.cells[self.cells["n_per_class"] == self.cells["n_per_class"].max()]
        return last.pivot(index="dataset", columns="method", values="mean")[self.methods].round(10)

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The methods that have a mean somewhere, on the data sets where they all do."""
        return self.means.dropna(axis=1, how="all").dropna()

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each method. Wins and losses are its own, against `compare_with`."""
        rows = against_one(self.means, self.compare_with).reindex(self.methods)
        rows.insert(0, "mean_rank", self.ranked.rank(axis=1, ascending=False).mean())
        return rows.astype(float)

    def cliques(self) -> list[list[str]]:
        """The longest runs of methods, by mean rank, of which no two are found to differ."""
        order = self.overall["mean_rank"].dropna().sort_values(kind="stable").index.tolist()
        pairs = list(combinations(order, 2))
        p_values = holm(
            [wilcoxon_test((self.ranked[a] - self.ranked[b]).to_numpy()) for a, b in pairs]
        )
        differing = {pair for pair, p in zip(pairs, p_values, strict=True) if p < LEVEL}
        runs = [order[first : last + 1] for first, last in combinations(range(len(order)), 2)]
        runs = [run for run in runs if differing.isdisjoint(combinations(run, 2))]
        return [run for run in runs if not any({*run} < {*other} for other in runs)]
