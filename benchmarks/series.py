"""The shift-invariant model on sets of the UCR archive, beside aeon's classifiers, on one thread.

A set is a folder with NAME_TRAIN.tsv and NAME_TEST.tsv. Split 0 is the archive's own;
any other draws as many training series from each class anew. A split's number is also the seed.
aeon's classifiers need `pip install aeon torch`, and skip sets that have padding or gaps.
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sdlrepro import ShiftInvariantClassifier
from sdlrepro.data.splits import stratified_order


def from_aeon(name: str) -> Callable[[int], Any]:
    def make(seed: int) -> Any:
        from aeon.classification import convolution_based

        return getattr(convolution_based, name)(random_state=seed)

    return make


CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "ours": lambda seed: ShiftInvariantClassifier(random_state=seed),
    "supervised": lambda seed: ShiftInvariantClassifier(supervised=True, random_state=seed),
    "MiniRocket": from_aeon("MiniRocketClassifier"),
    "MultiRocket-Hydra": from_aeon("MultiRocketHydraClassifier"),
}


def read_split(folder: Path, split: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test series, with their labels as the index."""
    files = (folder / f"{folder.name}_{part}.tsv" for part in ("TRAIN", "TEST"))
    train, test = (pd.read_csv(file, sep="\t", header=None, index_col=0) for file in files)
    if split == 0:
        return train, test
    both = pd.concat([train, test])
    both = both.iloc[stratified_order(both.index.to_numpy(), split)]
    quotas = train.index.value_counts()[both.index].to_numpy()
    is_drawn = both.groupby(level=0).cumcount().to_numpy() < quotas
    return both[is_drawn], both[~is_drawn]


def trial(model: Any, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    X, X_test = (np.ascontiguousarray(part) for part in (train, test))
    start = time.process_time()
    model.fit(X, train.index.to_numpy())
    middle = time.process_time()
    accuracy = 100 * np.mean(model.predict(X_test) == test.index)
    return {"accuracy": accuracy, "fit": middle - start, "predict": time.process_time() - middle}


def noise(n_series: int, length: int) -> pd.DataFrame:
    """Random walks in four classes, whose steps differ in size."""
    y = np.arange(n_series) % 4
    steps = np.random.default_rng(0).normal(size=(n_series, length)) * (1 + y[:, None] / 20)
    return pd.DataFrame(steps.cumsum(axis=1), y)


def compare(folders: list[Path], names: list[str], splits: list[int]) -> Iterator[dict[str, Any]]:
    for name in names:
        trial(CLASSIFIERS[name](0), noise(20, 50), noise(20, 50))  # compiling is not counted
    for folder in folders:
        for split in splits:
            train, test = read_split(folder, split)
            is_whole = not (train.isna().any(axis=None) or test.isna().any(axis=None))
            row = {"kind": "equal" if is_whole else "unequal", "set": folder.name, "split": split}
            for name in names if is_whole else [n for n in names if n in ("ours", "supervised")]:
                yield row | {"classifier": name} | trial(CLASSIFIERS[name](split), train, test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="*", metavar="FOLDER/NAME")
    parser.add_argument("--only", nargs="+", choices=CLASSIFIERS, default=["ours"])
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    parser.add_argument("--csv", type=Path, help="also write every result there")
    parser.add_argument("--size", type=int, nargs=2, metavar=("N", "LENGTH"), help="time one fit")
    arguments = parser.parse_args()
    if arguments.size:
        trial(CLASSIFIERS["ours"](0), noise(20, 50), noise(20, 50))
        series = noise(*arguments.size)
        found = trial(CLASSIFIERS["ours"](0), series, series)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"fit {found['fit']:.1f} s, predict {found['predict']:.1f} s, peak {peak:.0f} MB")
        return
    folders = [folder for folder in arguments.sets if folder.is_dir()]
    results = pd.DataFrame(compare(folders, arguments.only, arguments.splits))
    if arguments.csv:
        results.to_csv(arguments.csv, index=False)
    totals = {"accuracy": "mean", "fit": "sum", "predict": "sum"}
    print(results.pivot_table("accuracy", "set", "classifier").round(1).to_string(), end="\n\n")
    print(results.groupby(["kind", "classifier", "split"]).agg(totals).round(2).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
