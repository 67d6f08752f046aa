"""The table of experiments that the paper does not report."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from sdlrepro.benchmark.records import Label, Score
from sdlrepro.benchmark.report.statistics import Estimate, binomial
from sdlrepro.benchmark.report.table import Table
from sdlrepro.benchmark.report.table1 import credit
from sdlrepro.learning.settings import METHODS
from sdlrepro.replication.textures.errors import TextureErrors
from sdlrepro.replication.textures.records import TextureRun, TextureVariantRun

Row = dict[str, Any]

_RESCALED = ("least_lambda0", "greatest_lambda0")  # where the γ rule ended
_NOTES = {
    "new data": " On new data they have as many sets as on the data whose settings they take.",
    "sets": " The experiment “sets” takes SDL-D L's vote apart, and repeats it with other seeds.",
}


def extensions_table(
    heading: str,
    scores: list[Score],
    variants: list[TextureVariantRun],
    pairs: list[TextureRun],
    titles: Mapping[str, str],
    solver: str,
) -> Table:
    """A row for each score and each texture variant, and six for the runs of each texture pair."""
    data = [_row(score.label, score.n_train, binomial(score), score) for score in scores]
    for variant in variants:
        m, label = variant.run.m, variant.label
        row = _row(label, m, TextureErrors([variant.run]).errors(m)[label.method])
        rec = variant.run.methods[METHODS[label.method].rec.name]
        data.append(row | dict.fromkeys(_RESCALED, variant.lambda0) | {"rec_error": rec.error})
    for name, runs in groupby(pairs, lambda run: run.dataset):
        errors = TextureErrors(list(runs))
        m = errors.sizes[-1]
        for method, error in errors.errors(m).items():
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
                f"{row['ci_low']:.2f}–{row['ci_high']:.2f}",
            ]
            for index, row in enumerate(rows)
        ]
        for rows in grouped
    ]
    caption = (
        f"{heading}: test error in percent, for m labelled samples. Intervals are binomial"
        f"{', and for textures a bootstrap over spatial blocks' * bool(variants or pairs)}. "
        "Unless a row says "
        f"otherwise, REC and SDL are one set of pairwise classifiers, by the {solver} solver."
    )
    caption += "".join(note for name, note in _NOTES.items() if name in experiments)
    header = ["Experiment", "Data", "Variant", "Method", "m", "Error", "95% interval"]
    data = [row for rows in grouped for row in rows]
    return Table(caption + credit(scores), header, groups, data, "llllrrr", "scriptsize")


def _row(label: Label, m: int, error: Estimate, score: Score | None = None) -> Row:
    return {
        "dataset": label.dataset,
        "method": label.method,
        "error": error.value,
        "ci_low": error.low,
        "ci_high": error.high,
        "published": None,
        "experiment": label.experiment,
        "variant": label.variant,
        "m": m,
        "log_loss": score and score.log_loss,
        "calibration_error": score and score.calibration_error,
    } | dict(zip(_RESCALED, (score and score.lambda0s) or (None, None), strict=True))


def taken_apart(runs: list[Score]) -> list[Score]:
    """A cell of Table 1 as rows of the extensions: its first seed's sets, then each seed's vote."""
    first, *others = runs
    rows = {f"rank {rank} alone": one for rank, one in enumerate(first.sets, start=1)}
    rows[f"{len(first.sets)} sets voting"] = first
    rows |= {f"the same, seed {seed}": run for seed, run in enumerate(others, start=2)}
    return [
        replace(score, label=replace(score.label, experiment="sets", variant=variant))
        for variant, score in rows.items()
    ]
