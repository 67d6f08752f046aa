"""Our two classifiers against scikit-learn's Gaussian SVC on MNIST, on one thread.

All train on the first 50,000 training images and predict the other 10,000, so the test set plays
no part. Each runs in a process of its own, whose peak memory includes the data.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.common import dataset, require
from sdlrepro import SDLClassifier, ShiftInvariantClassifier
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.pipeline.usage import peak_mb

N_TRAIN = 50_000
MODELS = {
    "SVC": SVC(C=10, gamma=1.5, cache_size=1000),
    "SDL-D L": SDLClassifier(
        48, mu=1, max_iter=700, hard_fraction=0.5, lambda2=0.1, preprocess=None, random_state=0
    ),
    "shift-invariant": ShiftInvariantClassifier(input_shape=(28, 28), random_state=0),
}


class Cost(NamedTuple):
    error: float  # percent
    fit_seconds: float
    predict_ms: float  # for each image
    peak_mb: float


def measure(model: Any) -> Cost:
    X, y = dataset("mnist").X_train, dataset("mnist").y_train
    if not isinstance(model, ShiftInvariantClassifier):
        X = preprocess(X, "center-normalize", np.float64)
    with threadpool_limits(1):
        clone(model).fit(X[:100], y[:100] % 2)  # loads the compiled kernels
        start = time.perf_counter()
        model.fit(X[:N_TRAIN], y[:N_TRAIN])
        fitted = time.perf_counter()
        wrong = model.predict(X[N_TRAIN:]) != y[N_TRAIN:]
        each = (time.perf_counter() - fitted) / len(wrong)
    return Cost(100 * float(wrong.mean()), fitted - start, 1000 * each, peak_mb())


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        costs = dict(zip(MODELS, pool.map(measure, MODELS.values()), strict=True))
    svc = costs["SVC"]
    rows = [
        [name, *cost, svc.fit_seconds / cost.fit_seconds, svc.predict_ms / cost.predict_ms]
        for name, cost in costs.items()
    ]
    header = ["", *Cost._fields, "fit, times faster", "predict, times faster"]
    print(tabulate(rows, header, "pipe", floatfmt=".2f"))
    require(all(cost.error <= svc.error for cost in costs.values()), "we err more than the SVC")


if __name__ == "__main__":
    main()
