"""From the results of a table's runs to its rows. Errors are in percent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from sdlrepro.benchmark.comparison.results import Result
from sdlrepro.benchmark.comparison.significance import corrected_margin
from sdlrepro.benchmark.comparison.summary import against_one
from sdlrepro.benchmark.report.statistics import Estimate, exact_error, paired, spread
from sdlrepro.replication.ours.records import Subject

Runs = Sequence[Result]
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
            "m": round(fmean(run.n_train for run in runs)),
            "n_test": round(fmean(len(run.y) for run in runs)),
            "n_runs": len(runs),
            **_with_interval(_error(runs)),
            "std": spread([_losses(run).mean() for run in runs]),
            "fit_seconds": fmean(run.fit_seconds for run in runs),
            "predict_seconds": fmean(run.predict_seconds for run in runs),
            "predict_ms": 1000 * fmean(run.predict_seconds / len(run.y) for run in runs),
            "peak_mb": round(max(run.peak_mb for run in runs)),
        }
        if subject.method != subject.against:
            other = replace(subject, method=subject.against)
            row |= {"against": other.method} | _named("difference", _error(runs, results[other]))
            wider = replace(other, n_components=WIDER * (other.n_components or 0))
            if wider in results:
                row |= _named("against_wider", _error(runs, results[wider]))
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
            row |= {"n_sets": len(sets)} | _with_interval(paired(sets["error"].to_numpy()))
            row |= sets[["fit_seconds", "predict_seconds"]].sum().to_dict()
            if method != against:
                gaps = (errors[method] - errors[against]).dropna().to_numpy()
                row |= {"against": against} | _named("difference", paired(gaps))
                row |= tests.loc[method].to_dict()
            summaries.append(row)
    return pd.DataFrame(summaries)


def _error(runs: Runs, minus: Runs | None = None) -> Estimate:
    """The mean error, or its difference from that of other runs on the same draws."""
    losses = [_losses(run) for run in runs]
    if minus:
        losses = [own - _losses(other) for own, other in zip(losses, minus, strict=True)]
    elif len(runs) == 1:
        return exact_error(int(np.count_nonzero(losses[0])), len(losses[0]))
    if all(np.array_equal(run.rows, runs[0].rows) for run in runs):
        return paired(np.array(losses))
    means = np.array([own.mean() for own in losses])
    margin = 100 * corrected_margin(means / 100, runs[0].n_train, len(runs[0].y))
    return Estimate(means.mean(), means.mean() - margin, means.mean() + margin)


def _losses(run: Result) -> np.ndarray:
    return 100.0 * (run.predicted != run.y)


def _with_interval(error: Estimate) -> dict[str, float]:
    return {
        "error": error.value,
        "ci_low": max(error.low, 0),
        "ci_high": min(error.high, 100),
        "accuracy": 100 - error.value,
    }


def _named(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip([name, f"{name}_low", f"{name}_high"], estimate, strict=True))
