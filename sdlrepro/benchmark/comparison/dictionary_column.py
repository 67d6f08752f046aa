"""A dictionary method's three stages in one go, as Table 1's jobs take them one by one."""

from typing import Any, NamedTuple

import numpy as np

from sdlrepro.benchmark.dictionaries import score_point, tune
from sdlrepro.benchmark.records import Label, ranked, shortlist, with_finalists
from sdlrepro.benchmark.sets import fit_set
from sdlrepro.benchmark.stages import Stages
from sdlrepro.data.collection import Collection
from sdlrepro.data.dataset import Dataset
from sdlrepro.estimators.workflow_model import WorkflowModel, vote


class Voters(NamedTuple):
    model: WorkflowModel

    def predict(self, X: Collection) -> np.ndarray:
        return vote(self.model._voices(X))[0]

    def scores(self, X: Collection) -> tuple[np.ndarray, bool]:
        return vote(self.model._voices(X))[1], True


def train_dictionaries(label: Label, stages: Stages, data: Dataset) -> Voters:
    inherited = dict[str, Any]()
    for search in stages.searches:
        tuning = tune(label, data, search.settings, search.grid, search.folds, inherited)
        inherited = tuning.chosen
    final, points = (
        stages.settings.updated(tuning.final),
        [dict[str, Any]()] * len(stages.set_seeds),
    )
    if stages.grid:
        ranking = ranked(
            score_point(
                label,
                data,
                one.updated(tuning.final),
                stages.skips_path,
                stages.grid_folds,
                stages.fold_seeds,
            )
            for one in stages.grid
        )
        finalists = [
            score_point(
                label,
                data,
                final.updated(point.options),
                False,
                stages.finalist_folds,
                stages.fold_seeds,
            )
            for point in shortlist(ranking)[: stages.n_finalists]
        ]
        points = [point.options for point in with_finalists(ranking, finalists) or ranking]
    sets = [
        fit_set(data.X_train, data.y_train, final.updated(point), seed)
        for point, seed in zip(points, stages.set_seeds, strict=False)
    ]
    return Voters(WorkflowModel(sets, data.schema))
