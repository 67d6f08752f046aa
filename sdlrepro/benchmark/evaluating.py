"""The one kind of job: train a column on a split, and predict the test samples."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from time import process_time
from typing import Any

import numpy as np

from sdlrepro._base.importing import import_named
from sdlrepro.benchmark.predictions import Predictions
from sdlrepro.benchmark.records import GridPoint, Tuning
from sdlrepro.benchmark.resampling import draw_split
from sdlrepro.benchmark.runs import SAVING, Finished, Run
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.usage import peak_mb


def evaluate(
    data: Dataset,
    run: Run,
    tuned: Tuning | None = None,
    points: Sequence[GridPoint] = (),
    finalists: Sequence[GridPoint] = (),
    sets: Sequence[str] = (),
    code: Sequence[str] = (),
    model: str | None = None,
) -> Predictions:
    """The trainer is given no test sample. With a path for `model`, what it trained is saved."""
    train, *_ = map(import_named, [run.trainer, *code])  # before the clock starts
    if split := run.draw and draw_split(data, run.draw):
        data = data.resplit(*split)
    finished = Finished(tuned, points, finalists, sets)
    with cpu_clock() as clock:
        began = clock()
        trained = train(data.without_test_set(), run.recipe, finished)
        fitted = clock()
        predicted, scores, voters = trained.predict(data.test)
        predict_seconds = clock() - fitted
    if model:
        save, wrapped = map(import_named, SAVING)
        save(wrapped(trained.estimators, data.schema, trained.preprocess), model)
    are_probabilities = scores is not None
    if scores is None and run.scores != "none":
        scores, are_probabilities = _scores(trained, data, predicted, run)
    found = Predictions.on(data, run.label, trained.training, predicted)
    return replace(
        found,
        rows=split.held_out if split else found.rows,
        draw=run.draw,
        scores=scores,
        voters=voters,
        are_probabilities=are_probabilities,
        fit_seconds=fitted - began,
        predict_seconds=predict_seconds,
        peak_mb=peak_mb(),
    )


def _scores(
    trained: Any, data: Dataset, predicted: np.ndarray, run: Run
) -> tuple[np.ndarray | None, bool]:
    """Probabilities, or else decision values or intervals, and whether they are the first."""
    if not data.class_names:
        return trained.scores(data.test, "predict_interval"), False
    rows = np.flatnonzero((predicted != data.y_test) | (run.scores != "of mistakes"))
    samples = data.test if len(rows) == len(predicted) else data.test[rows]
    for method in ["predict_proba"] + ["decision_function"] * (run.scores != "probabilities"):
        if (found := trained.scores(samples, method)) is not None:
            scores = np.full((len(predicted), found.shape[1]), np.nan)
            scores[rows] = found
            return scores, method == "predict_proba"
    return None, False


@contextmanager
def cpu_clock() -> Iterator[Callable[[], float]]:
    """CPU seconds without numba's compiling, which would count against the first job to need it."""
    if "numba" not in sys.modules:  # it is slow to import
        yield process_time
        return
    from numba.core import event

    class Pauses(event.Listener):
        depth, seconds = 0, 0.0

        def on_start(self, _: event.Event) -> None:
            self.seconds -= process_time() * (self.depth == 0)
            self.depth += 1

        def on_end(self, _: event.Event) -> None:
            self.depth -= 1
            self.seconds += process_time() * (self.depth == 0)

    with event.install_listener("numba:compiler_lock", pauses := Pauses()):
        yield lambda: process_time() - pauses.seconds
