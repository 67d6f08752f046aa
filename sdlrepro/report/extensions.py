"""The table of experiments that the paper does not report."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from sdlrepro.records import Label, Score, TextureRun
from sdlrepro.report.paper_tables import credit
from sdlrepro.report.statistics import Estimate, TextureErrors, binomial
from sdlrepro.report.table import Table


def extensions_table(scores: list[Score], textures: list[TextureRun], solver: str) -> Table:
    """A row for each score, and six for the runs of each texture pair."""
    data = [_row(score.label, score.n_train, binomial(score), score) for score in scores]
    for name, runs in groupby(textures, lambda run: run.dataset):
        errors = TextureErrors(list(runs))
        m = errors.sizes[-1]
        for method, error in errors.errors(m).items():
            data.append(_row(Label(name, method, "textures", "largest size"), m, error))

    groups = []
    for _, rows in groupby(data, lambda row: row["experiment"]):
        groups.append(
            [
                [
                    "" if index else row["experiment"],
                    *(row[key] for key in ("dataset", "variant", "method")),
                    f"{row['m']:,}",
                    f"{row['error']:.2f}",
                    f"{row['ci_low']:.2f}–{row['ci_high']:.2f}",
                ]
                for index, row in enumerate(rows)
            ]
        )
    caption = (
        "Beyond the paper: test error in percent, for m labelled samples. Intervals are binomial, "
        "and for textures a bootstrap over spatial blocks. Unless the variant says otherwise, "
        f"REC and SDL are one set of pairwise classifiers, and SDL uses the {solver} solver."
    )
    header = ["Experiment", "Data", "Variant", "Method", "m", "Error", "95% interval"]
    return Table(caption + credit(scores), header, groups, data, "llllrrr", "footnotesize")


def _row(label: Label, m: int, error: Estimate, score: Score | None = None) -> dict[str, Any]:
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
    }


def taken_apart(vote: Score) -> list[Score]:
    """A cell of Table 1 as rows of the extensions: each set alone, then their vote."""
    rows = {f"rank {rank} alone": one for rank, one in enumerate(vote.sets, start=1)}
    rows[f"{len(vote.sets)} sets voting"] = vote
    return [
        replace(score, label=replace(score.label, experiment="sets", variant=variant))
        for variant, score in rows.items()
    ]
