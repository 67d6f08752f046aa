"""How well faults and new classes are found without examples of them, on one thread."""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from threadpoolctl import threadpool_limits

from sdlrepro import NoveltyDetector, ShiftInvariantClassifier

_NEAR, _FAR = 100, 1000  # steps from the labelled range
_WINDOW, _EVERY = 100, 12  # the matrix profile's window, and the series that it is run on


def anomalies(folder: Path, with_stumpy: bool) -> pd.DataFrame:
    """labels.csv has name, train_end, start and stop, and series.npz an array for each name."""
    labels, series, rows = pd.read_csv(folder / "labels.csv"), np.load(folder / "series.npz"), []
    # The archive has distorted twins of its series. A third, with their twins, chose no default.
    bases = [re.sub("DISTORTED|NOISE", "", "".join(x.split("_")[3:4])) for x in labels.name]
    labels["part"] = np.where(np.unique(bases, return_inverse=True)[1] % 3 == 2, "aside", "rest")
    NoveltyDetector().fit([np.arange(100.0)]).locate(np.arange(100.0))  # compiling is not counted
    for number, (name, end, start, stop, part) in enumerate(labels.itertuples(index=False)):
        normal, new = np.split(series[name], [end])
        began = time.process_time()
        places = NoveltyDetector(random_state=0).fit([normal]).locate(new)
        row = {"part": part, "seconds": time.process_time() - began}
        middles = end + (places.start + places.stop) / 2
        misses = np.maximum(start - middles, middles - stop)
        row["hit"] = misses[0] <= _NEAR
        row["alarm there"] = places.is_novel[misses <= _NEAR].any()
        row["alarm elsewhere"] = places.is_novel[misses > _FAR].any()
        if with_stumpy and not number % _EVERY:
            row["ours there"], row["STUMPY"] = row["seconds"], _matrix_profile_seconds(normal, new)
        rows.append(row)
    table = pd.DataFrame(rows)
    print("CPU s:", table.filter(["seconds", "ours there", "STUMPY"]).sum().round(1).to_dict())
    both = pd.concat([table, table.assign(part="all")]).groupby("part")
    return both[["hit", "alarm there", "alarm elsewhere"]].mean().assign(series=both.size())


def _matrix_profile_seconds(normal: np.ndarray, new: np.ndarray) -> float:
    """The join of the new part with the normal one, which is cheaper than the whole profile."""
    import stumpy  # type: ignore[import-not-found]

    for length in (300, None):  # the first call compiles
        began = time.process_time()
        own, other = new[:length].astype(float), normal[:length].astype(float)
        stumpy.stump(own, _WINDOW, other, ignore_trivial=False)
    return time.process_time() - began


def defects(file: Path) -> pd.DataFrame:
    """An .npz with images X, labels y ("good" or not) and groups. Three folds, at a rate of 5%."""
    X, y, groups = (np.load(file)[key] for key in ("X", "y", "groups"))
    is_good, rows = y == "good", []
    for train, test in StratifiedGroupKFold(3, shuffle=True, random_state=0).split(X, y, groups):
        good, detector = train[is_good[train]], NoveltyDetector(0.05, kind="image", random_state=0)
        scores = detector.fit(X[good], groups=groups[good]).decision_function(X[test])
        recall, false = (np.mean(scores[is_good[test] == own] < 0) for own in (False, True))
        rows.append((roc_auc_score(is_good[test], scores), recall, false))
    return pd.DataFrame(rows, columns=["AUC", "recall", "false alarms"]).agg(["mean"])


def classes(folder: Path) -> pd.DataFrame:
    """Sets of the UCR archive. Of each with four classes or more, three are left out in turn."""
    rows = []
    for file in sorted(folder.glob("*/*_TRAIN.tsv")):
        train, test = np.loadtxt(file), np.loadtxt(str(file).replace("_TRAIN.", "_TEST."))
        rng, labels = np.random.default_rng(0), np.unique(train[:, 0])
        for label in rng.permutation(labels)[: 3 * (len(labels) >= 4)]:
            known, is_new = train[train[:, 0] != label], test[:, 0] == label
            drawn = np.r_[rng.permutation(test[~is_new])[:120], test[is_new][:30]]
            model = ShiftInvariantClassifier(random_state=0).fit(known[:, 1:], known[:, 0])
            (_, novelty, is_far), is_new = model.verdicts(drawn[:, 1:]), drawn[:, 0] == label
            ordinary = np.mean(novelty[~is_new] > 0.95), is_far[~is_new].mean()
            rows.append((file.parent.name, roc_auc_score(is_new, novelty), *ordinary))
    table = pd.DataFrame(rows, columns=["set", "AUC", "over 0.95", "far"]).groupby("set").mean()
    return pd.concat([table, table.agg(["mean"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["anomalies", "defects", "classes"])
    parser.add_argument("path", type=Path, help="as the task's docstring describes it")
    parser.add_argument("--stumpy", action="store_true", help="set NUMBA_NUM_THREADS=1 for it")
    given = parser.parse_args()
    if given.task == "anomalies":
        print(anomalies(given.path, given.stumpy).round(3))
    else:
        print({"defects": defects, "classes": classes}[given.task](given.path).round(3))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
