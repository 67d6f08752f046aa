"""From the results of a table's runs to its rows. Errors are in percent."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

import pandas as pd

from sdlrepro.benchmark.report.metrics import ERROR
from sdlrepro.benchmark.report.statistics import (
    Estimate,
    Runs,
    bootstrap,
    difference,
    estimate,
    spread,
)
from sdlrepro.benchmark.report.summary import against_one
from sdlrepro.replication.ours.plan import Subject

WIDER = 4  # supervised atoms are also compared with this many times as many
ALL_SETS = "all"


def measured(results: Mapping[Subject, Runs]) -> pd.DataFrame:
    """A row for each subject. A difference is its error minus that of the method it is against."""
    rows = []
    for subject, runs in results.items():
        row: dict[str, Any] = {
            "dataset": subject.dataset,
            "method": subject.method,
            "variant": subject.variant,
            "collection": subject.collection,
            "n_components": subject.n_components,
            "m": round(fmean(run.training.n_samples for run in runs)),
            "n_test": round(fmean(len(run.y) for run in runs)),
            "n_runs": len(runs),
            **_with_interval(estimate(runs)),
            "std": spread([ERROR.of(run) for run in runs]),
            "fit_seconds": fmean(run.fit_seconds for run in runs),
            "predict_seconds": fmean(run.predict_seconds for run in runs),
            "predict_ms": 1000 * fmean(run.predict_seconds / len(run.y) for run in runs),
            "peak_mb": round(max(run.peak_mb for run in runs)),
        }
        if subject.method != subject.against:
            other = replace(subject, method=subject.against)
            row |= {"against": other.method} | difference(runs, results[other]).named("difference")
            wider = replace(other, n_components=WIDER * (other.n_components or 0))
            if wider in results:
                row |= difference(runs, results[wider]).named("against_wider")
        rows.append(row)
    return pd.DataFrame(rows)


def over_sets(rows: pd.DataFrame, against: str) -> pd.DataFrame:
    """A row for each method on each collection of data sets, and on all of them.

    Errors are means over the sets, with a bootstrap over the sets. Times are sums.
    """
    collections = dict(iter(rows.groupby("collection", sort=False)))
    summaries = []
    for name, own in (collections | ({ALL_SETS: rows} if len(collections) > 1 else {})).items():
        errors = own.pivot(index="dataset", columns="method", values="error").round(10)
        tests = against_one(-errors, against)
        for method, sets in own.groupby("method", sort=False):
            row = {"dataset": name, "method": method, "variant": sets["variant"].iloc[0]}
            row |= {"n_sets": len(sets)} | _with_interval(bootstrap(sets["error"].to_numpy()))
            row |= sets[["fit_seconds", "predict_seconds"]].sum().to_dict()
            if method != against:
                gaps = (errors[method] - errors[against]).dropna().to_numpy()
                row |= {"against": against} | bootstrap(gaps).named("difference")
                row |= tests.loc[method].to_dict()
            summaries.append(row)
    return pd.DataFrame(summaries)


def _with_interval(error: Estimate) -> dict[str, float]:
    return error.named("error", "ci") | {"accuracy": 100 - error.value}
