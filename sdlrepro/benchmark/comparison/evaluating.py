"""Training one column on one split, with all its tuning, and trying it on the test samples."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from sdlrepro.benchmark.comparison.resampling import Draw, draw_split
from sdlrepro.benchmark.comparison.results import Result
from sdlrepro.benchmark.comparison.timing import cpu_clock
from sdlrepro.data.collection import Collection
from sdlrepro.data.dataset import Dataset
from sdlrepro.pipeline.usage import peak_mb


class Trained(Protocol):
    def predict(self, X: Collection) -> np.ndarray: ...

    def scores(self, X: Collection) -> tuple[np.ndarray, bool] | None:
        """(n_samples, n_classes), and whether they are probabilities."""


def evaluate(
    data: Dataset, draw: Draw, train: Callable[[Dataset], Trained], with_scores: bool = True
) -> Result:
    """`train` is given no test sample. Scores take as long again as the predictions do."""
    split = draw_split(data, draw)
    data = data.resplit(*split)
    X, y = data.test, data.y_test
    with cpu_clock() as clock:
        began = clock()
        model = train(data.without_test_set())
        fitted = clock()
        predicted = model.predict(X).astype(np.int64)
        seconds = fitted - began, clock() - fitted
    scores = model.scores(X) if with_scores else None
    scores = scores or (np.full((len(y), len(data.class_names)), np.nan), False)
    return Result(split.held_out, y, predicted, *scores, len(split.train), *seconds, peak_mb())
