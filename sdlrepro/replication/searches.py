"""Every validation score of the extensions and the textures, as the rows of a CSV."""

from collections.abc import Iterable

import pandas as pd

from sdlrepro.benchmark.records import Score
from sdlrepro.benchmark.report.searches import TRIAL_COLUMNS, trial_rows
from sdlrepro.replication.textures.records import TextureRun


def search_rows(
    scores: Iterable[Score], runs: Iterable[tuple[str, str, TextureRun]]
) -> pd.DataFrame:
    """The extensions' own searches, and those of texture runs under an experiment and a variant."""
    rows = []
    for score in scores:
        kept = (trial for trial in score.trials if trial.choice.items() <= score.options.items())
        label = (
            score.label.experiment,
            score.label.dataset,
            score.label.variant,
            score.label.method,
        )
        rows += [(*label, *row) for row in trial_rows(score.trials, next(kept, None))]
    for experiment, variant, run in runs:
        for method, own in run.methods.items():
            label = (experiment, run.dataset, variant, method)
            rows += [(*label, *row) for row in trial_rows(own.trials, own.chosen)]
    return pd.DataFrame(
        rows, columns=["experiment", "dataset", "variant", "method", *TRIAL_COLUMNS]
    )
