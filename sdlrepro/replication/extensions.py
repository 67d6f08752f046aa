"""The table of experiments that the paper does not report, and the list of their searches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.records import Label
from sdlrepro.benchmark.report.searches import TRIAL_COLUMNS, own_trial_rows, trial_rows
from sdlrepro.benchmark.report.statistics import Estimate, Runs, estimate, notes_on_groups
from sdlrepro.benchmark.report.table import Table, span, write_csv
from sdlrepro.benchmark.report.table1 import by_dataset, credit, solver_names
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication.records import SurveyedPair, TextureRun
from sdlrepro.replication.textures.report import TextureErrors

_CALIBRATION_BINS = 10
_RESCALED = ("least_lambda0", "greatest_lambda0")  # where the γ rule ended
_NOTES = {
    "new data": " On new data they have as many sets as on the data whose settings they take.",
    "sets": " The experiment “sets” takes SDL-D L's vote apart, and repeats it with other seeds.",
}


def extensions_table(
    variants: Runs,
    votes: Runs,
    texture_variants: Sequence[TextureRun],
    textures: Sequence[TextureRun],
    titles: Mapping[str, str],
) -> Table:
    """A row for each variant and for each part of SDL-D L's votes, and six for a texture pair."""
    runs = [
        *variants,
        *(part for row in by_dataset(votes).values() for part in _apart(*row.values())),
    ]
    data: list[dict[str, Any]] = [
        _row(run.label, run.training.n_samples, estimate([run])) | _details(run) for run in runs
    ]
    for one in texture_variants:
        method = one.label.method
        row = _row(one.label, one.m, TextureErrors([one]).errors(one.m)[method])
        row |= dict.fromkeys(_RESCALED, one.methods[method].lambda0)
        data.append(row | {"rec_error": one.methods[METHODS[method].rec.name].error})
    for name, seeds in groupby(textures, lambda run: run.label.dataset):
        errors = TextureErrors(list(seeds))
        for method, error in errors.errors(m := errors.sizes[-1]).items():
            data.append(_row(Label(name, method, "textures", "largest size"), m, error))

    experiments = dict.fromkeys(row["experiment"] for row in data)
    grouped = [[row for row in data if row["experiment"] == name] for name in experiments]
    groups = [
        [
            [
                "" if index else row["experiment"],
                titles.get(row["dataset"], row["dataset"]),
                row["variant"],
                row["method"],
                f"{row['m']:,}",
                f"{row['error']:.2f}",
                span((0, row["ci_low"], row["ci_high"]), "–"),
            ]
            for index, row in enumerate(rows)
        ]
        for rows in grouped
    ]
    blocks = ", and for textures a bootstrap over spatial blocks"
    caption = (
        "Beyond the paper: test error in percent, for m labelled samples. Intervals are binomial"
        f"{blocks if texture_variants or textures else ''}. "
        "Unless a row says otherwise, REC and SDL are one set of pairwise classifiers, "
        f"by the {solver_names(votes)} solver."
    )
    caption += "".join(note for name, note in _NOTES.items() if name in experiments)
    caption += notes_on_groups({titles[run.label.dataset]: [run] for run in runs})
    header = ["Experiment", "Data", "Variant", "Method", "m", "Error", "95% interval"]
    data = [row for rows in grouped for row in rows]
    return Table(caption + credit(runs), header, groups, data, "llllrrr", "scriptsize")


def _row(label: Label, m: int, error: Estimate) -> dict[str, Any]:
    row = {"dataset": label.dataset, "method": label.method, **error.named("error", "ci")}
    row |= {"published": None, "experiment": label.experiment, "variant": label.variant, "m": m}
    return row | dict.fromkeys(["log_loss", "calibration_error", *_RESCALED])


def _details(run: Predictions) -> dict[str, float]:
    details = dict(zip(_RESCALED, run.training.lambda0s or (), strict=False))
    return details | ({} if run.scores is None else calibration(run.scores, run.y))


def calibration(probabilities: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """The mean log-loss, and the expected calibration error of the top class in percent."""
    confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    own = np.maximum(probabilities[np.arange(len(y)), y], np.finfo(float).tiny)
    gaps = np.abs(np.bincount(bins, weights=confidence - correct))
    return {"log_loss": -np.log(own).mean(), "calibration_error": 100 * gaps.sum() / len(y)}


def _apart(runs: Runs) -> list[Predictions]:
    """A cell of Table 1 as rows of the extensions: its first seed's sets, then each seed's vote."""
    first, *others = runs
    assert first.voters is not None
    alone = [replace(first, predicted=one) for one in first.voters.T]
    rows = {f"rank {rank} alone": one for rank, one in enumerate(alone, start=1)}
    rows[f"{len(alone)} sets voting"] = first
    rows |= {f"the same, seed {seed}": run for seed, run in enumerate(others, start=2)}
    return [
        replace(run, label=replace(run.label, experiment="sets", variant=variant), scores=None)
        for variant, run in rows.items()
    ]


def list_searches(
    variants: Runs, textures: list[TextureRun], survey: list[SurveyedPair], csv: str
) -> None:
    """Every setting that the extensions and the textures tried, with its validation error."""
    found = [(run.label, own_trial_rows(run.training)) for run in variants]
    for run in textures + [run for pair in survey for run in pair.runs]:
        for method, own in run.methods.items():
            found.append((replace(run.label, method=method), trial_rows(own.trials, own.chosen)))
    keys = ["experiment", "dataset", "variant", "method"]
    rows = [(*map(vars(label).get, keys), *row) for label, trials in found for row in trials]
    write_csv(csv, pd.DataFrame(rows, columns=[*keys, *TRIAL_COLUMNS]))
