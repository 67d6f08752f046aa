"""`ShiftInvariantRegressor` beside its peers, and how often its intervals hold, on one thread.

The folder holds an .npz for each set, with X_train (n, channels, length), y_train, X_test and
y_test. docs/numbers.md says where ours came from. MultiRocket joins in if aeon is installed.
Without a folder, the intervals are simulated.
"""

import argparse
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from sdlrepro import ShiftInvariantRegressor

COVERAGES = (0.5, 0.8, 0.9)


def contestants(seed: int) -> Iterator[tuple[str, Any]]:
    yield "ours", ShiftInvariantRegressor(kind="series", random_state=seed)
    grid = {"n_components": [1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25], "scale": [False, True]}
    folds = KFold(5, shuffle=True, random_state=seed)
    pls = GridSearchCV(PLSRegression(), grid, scoring="neg_mean_squared_error", cv=folds)
    yield "PLS", make_pipeline(FunctionTransformer(lambda X: X.reshape(len(X), -1)), pls)
    if find_spec("aeon"):
        from aeon.regression.convolution_based import MultiRocketRegressor

        yield "MultiRocket", MultiRocketRegressor(random_state=seed)


def compare(file: Path, n_splits: int) -> Iterator[dict[str, Any]]:
    """Split 0 is the set's own. The others are drawn from all its samples, at the same sizes."""
    arrays = np.load(file)
    X, y = (np.concatenate([arrays[f"{key}_train"], arrays[f"{key}_test"]]) for key in "Xy")
    for name, model in contestants(0):
        if name != "PLS":  # compiling is not counted
            model.fit(X[:10], y[:10]).predict(X[:10])
    for split in range(n_splits):
        rows = np.random.default_rng(split).permutation(len(y)) if split else np.arange(len(y))
        train, test = np.split(rows, [len(arrays["y_train"])])
        for name, model in contestants(split):
            start = time.process_time()
            errors = model.fit(X[train], y[train]).predict(X[test]) - y[test]
            row = {"seconds": time.process_time() - start, "rmse": np.sqrt(np.mean(errors**2))}
            row |= {"coverage": np.mean(abs(errors) <= model.margin())} if name == "ours" else {}
            yield {"set": file.stem, "method": name, "split": split} | row


def made_up(case: str, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Any]:
    """n samples or groups of noisy tones, with their targets and groups."""
    groups = np.arange(n).repeat(rng.integers(2, 7, n) if case == "groups" else 1)
    pitch, gain, phase = rng.uniform([0.2, 1, 0], [0.6, 2, 7], (n, 3))[groups].T
    X = gain[:, None] * np.sin(pitch[:, None] * np.arange(32) + phase[:, None])
    X += rng.normal(0, 0.1, X.shape)
    noise = rng.normal(size=n)[groups]  # a group's look gives it away, but only in training
    y = {
        "pitch": pitch + 0.01 * rng.standard_t(3, len(X)),
        "linear": X[:, 5] + 0.1 * noise,
        "noise": noise,
        "groups": pitch + 0.1 * noise,
    }[case]
    return X, y, groups


def simulate(n_runs: int) -> Iterator[dict[str, Any]]:
    for case in ("pitch", "linear", "noise", "groups"):
        for n, run in ((n, run) for n in (19, 79) for run in range(n_runs)):
            rng = np.random.default_rng([n, run])
            (X, y, groups), (new, truth, _) = made_up(case, n, rng), made_up(case, 100, rng)
            model = ShiftInvariantRegressor(random_state=run).fit(X, y, groups=groups)
            errors = abs(model.predict(new) - truth)
            shares = {str(own): np.mean(errors <= model.margin(own)) for own in COVERAGES}
            yield {"case": case, "n": n} | shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int, default=5, help="splits, or simulated training sets")
    given = parser.parse_args()
    if not given.folder:
        shares = pd.DataFrame(simulate(given.repeats)).groupby(["case", "n"], sort=False)
        print(shares.agg(["mean", "sem"]).round(3).to_string())
        return
    files = sorted(given.folder.glob("*.npz"))
    runs = pd.DataFrame(row for file in files for row in compare(file, given.repeats))
    table = runs.groupby(["set", "method"], sort=False).agg(
        own_split=("rmse", "first"),
        mean=("rmse", "mean"),
        sem=("rmse", "sem"),
        seconds=("seconds", "median"),
        coverage=("coverage", "mean"),
    )
    print(table.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
