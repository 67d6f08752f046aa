"""What unlabelled samples are worth, on one thread. No test set is scored.

A set is mnist, fashion-mnist, usps, or a folder NAME of the UCR archive with NAME_TRAIN.tsv.
Validation samples are held out of its training part, and the rest is the pool. Each draw keeps
some of the pool's labels, and fits a model without and with the other samples.
"""

import argparse
import json
import resource
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score
from threadpoolctl import threadpool_limits

from benchmarks.common import downloaded
from sdlrepro import SDLClassifier, ShiftInvariantClassifier
from sdlrepro.benchmark.sources.readers import load_mnist, load_usps
from sdlrepro.data.splits import stratified_order

MODELS = {"ours": ShiftInvariantClassifier, "sdl": SDLClassifier}
IMAGES = {"mnist": load_mnist, "fashion-mnist": load_mnist, "usps": load_usps}
MOST_HELD_OUT = 10_000
RAREST = 0.1  # of a class is kept, where the classes are to be unbalanced


def read(name: str) -> tuple[np.ndarray, np.ndarray]:
    if name in IMAGES:
        data = IMAGES[name](downloaded(name))
        return data.X_train.reshape(-1, *data.schema.input_shape), data.y_train.astype(int)
    table = pd.read_csv(Path(name, f"{Path(name).name}_TRAIN.tsv"), sep="\t", header=None)
    return table.to_numpy()[:, 1:], np.unique(table[0], return_inverse=True)[1]


def thinned(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows in which the classes' shares fall evenly, on a logarithmic scale."""
    shares = rng.permutation(np.geomspace(1, RAREST, y.max() + 1))
    return np.flatnonzero(rng.random(len(y)) < shares[y])


def keep_labels(y: np.ndarray, per_class: int, in_proportion: bool) -> np.ndarray:
    """−1 for all but the first samples of each class."""
    counts, few = np.bincount(y), np.full(len(y), -1)
    for label, count in enumerate(counts):
        quota = round(per_class * count / counts.mean()) if in_proportion else per_class
        few[np.flatnonzero(y == label)[: max(quota, 1)]] = label
    return few


def trial(model: Any, fit: tuple, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """`doubt` is the error that the probabilities expect, and `by class` the mean class's error."""
    start = time.process_time()
    model.fit(*fit)
    seconds = time.process_time() - start
    odds = model.predict_proba(X)
    predicted = odds.argmax(axis=1)
    return {
        "error": 100 * np.mean(predicted != y),
        "by class": 100 - 100 * recall_score(y, predicted, labels=np.unique(y), average="macro"),
        "doubt": 100 - 100 * odds.max(axis=1).mean(),
        "log loss": -np.log(odds[np.arange(len(y)), y]).mean(),
        "seconds": seconds,
    }


def compare(name: str, asked: argparse.Namespace) -> Iterator[dict[str, Any]]:
    X, y = read(name)
    X = X.reshape(len(X), -1) if asked.model == "sdl" else X
    for per_class, draw in product(asked.per_class, range(asked.draws)):
        rng = np.random.default_rng(draw)
        rows = thinned(y, rng) if asked.unbalanced else np.arange(len(y))
        rows = rows[stratified_order(y[rows], draw)]
        pool, held = np.split(rows, [-min(len(rows) // 4, asked.held_out)])
        pool = pool[: asked.pool]
        few = keep_labels(y[pool], per_class, asked.unbalanced == "in-proportion")
        if np.mean(few >= 0) > 0.5:
            continue
        for mode in asked.only:
            options = {"semi_supervised": mode == "with", "random_state": draw} | asked.options
            used = (few >= 0) | (mode == "with")
            model, fit = MODELS[asked.model](**options), (X[pool[used]], few[used])
            row = {"set": Path(name).name, "per class": per_class, "unlabelled": mode}
            yield (row := row | trial(model, fit, X[held], y[held]))
            if asked.verbose:
                print(
                    *(f"{x:.3f}" if isinstance(x, float) else x for x in row.values()), flush=True
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--model", choices=MODELS, default="ours")
    parser.add_argument("--options", type=json.loads, default={}, help="its arguments, as JSON")
    parser.add_argument("--per-class", type=int, nargs="+", default=[3, 10], help="labels")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--pool", type=int, help="the most samples to fit on")
    parser.add_argument("--held-out", type=int, default=MOST_HELD_OUT, help="at most a quarter")
    parser.add_argument(
        "--unbalanced", choices=["in-proportion", "equal"], help="as the labels are"
    )
    parser.add_argument("--only", nargs=1, choices=["without", "with"], default=["without", "with"])
    parser.add_argument("--verbose", action="store_true", help="print each fit's results")
    asked = parser.parse_args()
    warnings.filterwarnings("ignore", "SDL-D had")
    results = pd.DataFrame(row for name in asked.sets for row in compare(name, asked))
    for keys in [["per class", "set"], ["per class"]][: len(asked.sets)]:
        print(results.groupby([*keys, "unlabelled"]).mean(numeric_only=True).round(2).to_string())
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
