"""From the runs of a comparison to means, ranks and tests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from sdlrepro.benchmark.config.schema import TASK_METRICS, Evaluation
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.report.metrics import METRICS
from sdlrepro.benchmark.report.statistics import (
    LEVEL,
    UNKNOWN,
    Runs,
    difference,
    estimate,
    holm,
    notes_on_groups,
    p_value,
    wilcoxon_test,
)
from sdlrepro.data.options import Task

_NAMES = ["dataset", "method", "split", "n_per_class"]
COSTS = ["n_train", "n_test", "fit_seconds", "predict_seconds", "peak_mb"]


class Comparison:
    """`scores` has a row for each run, and `cells` one for each cell. n_per_class is 0 if unset."""

    def __init__(
        self,
        runs: Iterable[Predictions],
        evaluation: Evaluation,
        titles: Mapping[str, str],
        task: Task = "classification",
    ) -> None:
        """The runs of a data set come together, so only those need be in memory."""
        metric, self.compare_with = str(evaluation.metric), str(evaluation.compare_with)
        self.metric, self.evaluation, self.titles = METRICS[metric], evaluation, titles
        scores, cells, self.notes = [], [], ""
        for dataset, own in groupby(runs, lambda run: run.label.dataset):
            rows = defaultdict[int, dict[str, list[Predictions]]](lambda: defaultdict(list))
            for run in own:
                scores.append(_score_row(run, task))
                rows[scores[-1]["n_per_class"]][run.label.method].append(run)
            for n, row in rows.items():
                for method, one in row.items():
                    names = {"dataset": dataset, "n_per_class": n, "method": method}
                    cell = self._cell(one, row[self.compare_with])
                    cells.append(names | {"metric": metric} | cell)
            whole = [one for one in row.values() if not any(run.failure for run in one)]
            self.notes += notes_on_groups({titles[dataset]: whole[0]} if whole else {})
        columns = [*_NAMES, *TASK_METRICS[task], *COSTS, "failure"]
        self.scores, self.cells = pd.DataFrame(scores, columns=columns), pd.DataFrame(cells)
        self.methods: list[str] = self.scores["method"].unique().tolist()

    def _cell(self, runs: Runs, others: Runs) -> dict[str, Any]:
        """A cell that lacks a split has no mean, which luck might flatter."""
        values, theirs = (
            pd.Series([np.nan if run.failure else self.metric.of(run) for run in side])
            for side in (runs, others)
        )
        is_tested = runs is not others and (values - theirs).notna().all()
        reasons = [run.failure for run in runs if run.failure]
        if values.isna().any():
            reasons.append(
                f"it has no {self.metric.title}: it gives no scores, or a test set has one label"
            )
        gap = difference(runs, others, self.metric) if is_tested else UNKNOWN
        return {
            **(UNKNOWN if reasons else estimate(runs, self.metric)).named("mean", "ci"),
            "sd": values.std(skipna=False),
            "n_splits": len(values),
            **gap.named("difference"),
            "p_value": p_value(runs, others, self.metric) if is_tested else np.nan,
            "failure": next(iter(reasons), None),
        }

    @cached_property
    def means(self) -> pd.DataFrame:
        """Data sets by methods. A learning curve counts once, by its end.

        Errors in the targets' own units are divided by their data set's mean.
        """
        last = self.cells[self.cells["n_per_class"] == self.cells["n_per_class"].max()]
        means = last.pivot(index="dataset", columns="method", values="mean")[self.methods]
        return (means.div(means.mean(axis=1), axis=0) if self.metric.has_unit else means).round(10)

    @property
    def heading(self) -> str:
        """Of the `means`."""
        return "relative " * self.metric.has_unit + self.metric.heading

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The methods that have a mean somewhere, on the data sets where they all do."""
        return self.means.dropna(axis=1, how="all").dropna()

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each method. Wins and losses are its own, against `compare_with`."""
        merits = self.metric.sign * self.means
        gaps = merits.drop(columns=self.compare_with).sub(merits[self.compare_with], axis=0)
        p_values = pd.Series({name: wilcoxon_test(gaps[name].dropna().to_numpy()) for name in gaps})
        columns = {
            "mean_rank": self.ranked.rank(axis=1, ascending=self.metric.sign < 0).mean(),
            "wins": (gaps > 0).sum(),
            "ties": (gaps == 0).sum(),
            "losses": (gaps < 0).sum(),
            "wilcoxon_p": p_values,
            "holm_p": pd.Series(holm(p_values), p_values.index),
        }
        return pd.DataFrame(columns, index=self.methods, dtype=float)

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


def _score_row(run: Predictions, task: Task) -> dict[str, Any]:
    assert run.draw
    row = vars(run.label) | {"split": run.draw.number, "n_per_class": run.draw.n_per_class}
    if run.failure:
        return row | {"failure": run.failure}
    costs = run.training.n_samples, len(run.y), run.fit_seconds, run.predict_seconds, run.peak_mb
    values = {name: METRICS[name].of(run) for name in TASK_METRICS[task]}
    return row | values | dict(zip(COSTS, costs, strict=True))
