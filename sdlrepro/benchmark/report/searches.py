"""Every validation score behind a choice, as CSVs and as heat maps."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from sdlrepro.benchmark.predictions import Training
from sdlrepro.benchmark.records import GridPoint, Trial, Tuning
from sdlrepro.benchmark.report.style import PAGE_WIDTH, styled_figure
from sdlrepro.benchmark.report.table import write_csv
from sdlrepro.benchmark.stages import ranked

TRIAL_COLUMNS = ["setting", "error", "chosen", "at_edge"]
_POINT = ["dataset", "method", "n_components", "kappa"]


def list_tuning(tunings: Iterable[Tuning], csv: str) -> None:
    rows = []
    for tuning in tunings:
        cell = (tuning.label.dataset, tuning.label.method)
        best = None if tuning.best is None or tuning.falls_back else tuning.trials[tuning.best]
        rows += [(*cell, *row) for row in trial_rows(tuning.trials, best)]
        if tuning.start_error is not None:
            rows.append((*cell, "the REC start", tuning.start_error, tuning.falls_back, ""))
    write_csv(csv, pd.DataFrame(rows, columns=["dataset", "method", *TRIAL_COLUMNS]))


def render_cross_validation(
    points: list[GridPoint],
    finalists: list[GridPoint],
    n_best: dict[str, int],
    titles: dict[str, str],
    figure: list[str],
    csv: str,
    picks: str,
) -> None:
    """List the grid's scores and what they chose, and draw them. `n_best` goes by data set."""
    if not points:
        raise ValueError("No dictionary method has a grid to cross-validate.")
    rows = [(*_named(point), *fold) for point in points for fold in enumerate(point.errors)]
    scores, picked = pd.DataFrame(rows, columns=[*_POINT, "fold", "error"]), list[tuple]()
    for label, own in groupby(points, lambda point: point.label):
        retrained = [point for point in finalists if point.label == label]
        picked += _pick_rows(list(own), retrained, n_best[label.dataset])
    columns = [*_POINT, "cheap_error", "full_length_error", "rank", "chosen", "at_edge"]
    chosen = pd.DataFrame(picked, columns=columns)
    write_csv(csv, scores, exact=["kappa"])
    write_csv(picks, chosen, exact=["kappa"])
    _heat_maps(figure, scores, chosen, titles)


def _pick_rows(points: list[GridPoint], finalists: list[GridPoint], n_best: int) -> Iterator[tuple]:
    """One cell's finalists, or else the points that train its sets."""
    cheap = {_named(point): point.error for point in points}
    grid = [Trial(point.options, point.error) for point in points]
    for rank, point in enumerate(ranked(points, finalists)[: len(finalists) or n_best], start=1):
        errors = cheap[_named(point)], point.error if finalists else None
        edges = " ".join(_edges(Trial(point.options, None), grid))
        yield *_named(point), *errors, rank, rank <= n_best, edges


def _heat_maps(
    paths: list[str], scores: pd.DataFrame, picks: pd.DataFrame, titles: dict[str, str]
) -> None:
    """Mean cross-validation error over (k, κ) for each data set and method.

    The `picks` that train the final sets are framed, and the other finalists dotted.
    """
    methods, cells = list(dict.fromkeys(scores["method"])), ["dataset", "method"]
    means = scores.groupby([*cells, "n_components", "kappa"])["error"].mean()
    worst = max((means - means.groupby(cells).transform("min")).max(), 0.01)
    names, width = scores["dataset"].unique(), max(PAGE_WIDTH, 1.6 * len(methods))
    with styled_figure(paths, 0.2 + 1.75 * len(names), width) as figure:
        axes = figure.subplots(len(names), len(methods), squeeze=False, sharey="row")
        figure.suptitle("Validation error (%) on the search's budget", size=8)
        for (row, column), ax in np.ndenumerate(axes):
            name, method = names[row], methods[column]
            table = means[name, method].unstack()
            excess = table.to_numpy() - table.min(axis=None)
            image = ax.imshow(excess, cmap="Blues", vmin=0, vmax=worst, aspect="auto")
            for (i, j), error in np.ndenumerate(table):
                colour = "white" if excess[i, j] > 0.6 * worst else "black"
                ax.text(j, i, f"{error:.2f}", ha="center", va="center", size=5.5, color=colour)
            for pick in picks[(picks[cells] == [name, method]).all(axis=1)].itertuples():
                j, i = table.columns.get_loc(pick.kappa), table.index.get_loc(pick.n_components)
                frame = Rectangle((j - 0.46, i - 0.42), 0.92, 0.84, fill=False, linewidth=0.8)
                ax.add_patch(frame).set_linestyle("-" if pick.chosen else ":")
            ax.set_xticks(range(table.shape[1]), [f"{v:g}" for v in table.columns], size=6)
            ax.set_yticks(range(table.shape[0]), table.index, size=6.5)
            ax.set(title=f"{titles[name]}, {method}", xlabel="κ", ylabel="k" * (column == 0))
        figure.colorbar(image, ax=axes, label="points above the panel's best", aspect=30, pad=0.015)


def _named(point: GridPoint) -> tuple[str, str, int, float]:
    return point.label.dataset, point.label.method, point.n_components, point.kappa


def trial_rows(trials: Sequence[Trial], best: Trial | None) -> Iterator[tuple[Any, ...]]:
    for trial in trials:
        text = "; ".join(f"{key} = {_shown(key, value)}" for key, value in trial.choice.items())
        yield text, trial.error, trial == best, " ".join(_edges(trial, trials)) * (trial == best)


def own_trial_rows(training: Training) -> Iterator[tuple[Any, ...]]:
    """Those of the search within a run."""
    kept = (trial for trial in training.trials if trial.choice.items() <= training.options.items())
    return trial_rows(training.trials, next(kept, None))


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
