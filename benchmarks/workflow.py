"""What the workflow costs beyond the training itself: python -m benchmarks.workflow"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from skimage import data
from sklearn.datasets import load_digits
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.model_selection import StratifiedShuffleSplit

from sdlrepro._base.importing import import_named
from sdlrepro.data.preprocessing import preprocess

_CLASSIFIERS = {
    "Forest": "sklearn.ensemble.RandomForestClassifier",
    "Logistic": "sklearn.linear_model.LogisticRegression",
    "Nearest": "sklearn.neighbors.KNeighborsClassifier",
    "SVC": "sklearn.svm.SVC",
}


def run(target: str, cores: int, sets: dict[str, tuple], **config: object) -> tuple[float, float]:
    """The wall and CPU seconds of a run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        for name, (X, y) in sets.items():
            np.savez(f"{folder}/{name}.npz", X=X, y=y)
        config["sources"] = {name: {"path": f"{name}.npz"} for name in sets}
        Path(folder, "mine.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
        command = [sys.executable, "-m", "sdlrepro", "run", target, f"--cores={cores}"]
        used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        subprocess.run(
            [*command, "--configfile=mine.yaml"], cwd=folder, check=True, capture_output=True
        )
        return time.perf_counter() - began, sum(
            resource.getrusage(resource.RUSAGE_CHILDREN)[:2]
        ) - used


def small_table() -> None:
    images = [data.brick(), data.camera(), data.coins(), data.grass(), data.moon()]
    X = [extract_patches_2d(image, (28, 23), max_patches=8, random_state=0) for image in images]
    sets = {"small": (np.concatenate(X), np.arange(5).repeat(8))}
    seconds = min(run("table1", 1, sets)[1] for _ in range(2))  # the first may compile
    print(f"Table 1 for 40 images, with its models and pictures: {seconds:.1f} CPU seconds")


def comparison() -> None:
    X, y = load_digits(return_X_y=True)
    sets = {f"set{n}": (X[n::5], y[n::5]) for n in range(5)}
    began = time.perf_counter()
    for X, y in sets.values():
        signals = preprocess(X, "center-normalize", np.float64)
        for train, test in StratifiedShuffleSplit(10, test_size=0.25, random_state=0).split(X, y):
            for name in _CLASSIFIERS.values():
                import_named(name)().fit(signals[train], y[train]).score(signals[test], y[test])
    loop = time.perf_counter() - began
    config = {
        "classifiers": {name: {"estimator": kind} for name, kind in _CLASSIFIERS.items()},
        "methods": list(_CLASSIFIERS),
        "baselines": {"methods": []},
        "evaluation": {"repeats": 10},
    }
    one, two = (run("comparison", cores, sets, **config)[0] for cores in (1, 2))
    print(
        f"5 × 4 × 10 fits: a plain loop {loop:.1f} s; on one core {one:.1f} s; on two {two:.1f} s"
    )


if __name__ == "__main__":
    small_table()
    comparison()
