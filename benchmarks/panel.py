"""Our untuned defaults beside other classifiers, on small data sets: accuracy, and CPU seconds.

The folder holds an .npz for each set, with X_train, y_train, X_test and y_test. docs/performance.md
says where ours came from. MiniRocket joins in on series if aeon is installed.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from sdlrepro import SDLClassifier, ShiftInvariantClassifier
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.own import load_path

SHORTEST_SERIES = 100  # shorter rows are taken for a table's, whose columns have no order

SHARED: dict[str, Any] = {"multiclass": "softmax", "solver": "task-driven"}

Maker = Callable[[int], Any]  # from a seed to an unfitted classifier


def contestants(data: Dataset) -> Iterator[tuple[str, Maker]]:
    yield "SDL-D", lambda seed: SDLClassifier(random_state=seed)
    yield "REC", lambda seed: SDLClassifier(method="rec", random_state=seed)
    yield "task-driven", lambda seed: SDLClassifier(100, **SHARED, random_state=seed)
    yield "SVC", lambda _: make_pipeline(StandardScaler(), SVC())
    yield "logistic", lambda _: make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000))
    is_series = not data.image_shape and data.X_train.shape[1] >= SHORTEST_SERIES
    if is_series or data.image_shape:
        pooled = partial(ShiftInvariantClassifier, input_shape=data.schema.input_shape)
        yield "shift-invariant", lambda seed: pooled(random_state=seed)
    if is_series and find_spec("aeon"):
        from aeon.classification.convolution_based import MiniRocketClassifier

        yield "MiniRocket", lambda seed: MiniRocketClassifier(random_state=seed)


def trial(model: Any, data: Dataset) -> tuple[float, float]:
    """The test accuracy in percent, and the CPU seconds to fit and predict."""
    start = time.process_time()
    accuracy = model.fit(data.X_train, data.y_train).score(data.X_test, data.y_test)
    return 100 * accuracy, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="CLASSIFIER")
    arguments, rows = parser.parse_args(), []
    for file in sorted(arguments.folder.glob("*.npz")):
        data = load_path(file, test_fraction=0.25, seed=0)
        for name, make in contestants(data):
            if name in (arguments.only or [name]):
                scores, times = np.transpose([trial(make(s), data) for s in range(arguments.seeds)])
                # The median leaves out the first fit's compiling.
                rows.append((file.stem, name, scores.mean(), np.median(times)))
    results = pd.DataFrame(rows, columns=["set", "classifier", "accuracy", "seconds"])
    for column in ("accuracy", "seconds"):
        table = results.pivot_table(column, "set", "classifier", sort=False)
        table.loc["mean"] = table.mean()
        print(f"{column}\n\n{table.to_markdown(floatfmt='.1f')}\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
