"""Every public estimator and `sdlrepro predict`, beside the fastest peer: time and memory.

    python -m benchmarks.speed [WORD ...] [--threads 1 2]

Only the cases whose names hold one of the words are run. The peers need aeon, librosa, stumpy and
spams-bin. A cell has our figure, and in brackets its ratio to the peer's. Times are the best of a
few runs, with numba's cache filled. But for USPS, the samples are made up. STUMPY has nothing
to fit, so the detector's ratio for that means nothing.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import sdlrepro
from benchmarks.common import KAPPA, dataset, signals

_ROCKETS = "aeon.{}.convolution_based:{}"
_N_FEW = 40


class Data(NamedTuple):
    few: tuple  # the arguments of a first, small fit
    all: tuple
    one: Any
    many: Any


class Side(NamedTuple):
    name: str
    options: dict[str, Any] = {}  # noqa: RUF012


class Case(NamedTuple):
    title: str
    data: Callable[[], Data]
    ours: Side
    peer: Side
    method: str = "predict"
    for_peer: Callable[[np.ndarray], np.ndarray] = np.asarray


def labelled(X: np.ndarray, y: np.ndarray) -> Data:
    few = np.concatenate([np.flatnonzero(y == label)[:5] for label in np.unique(y)])[:_N_FEW]
    return Data((X[few], y[few]), (X, y), X[:1], X)


def walks(*shape: int, as_numbers: bool = False) -> Data:
    """Random walks in four classes, whose steps differ in size."""
    rng, y = np.random.default_rng(0), np.arange(shape[0]) % 4
    steps = (rng.normal(size=shape).T * (1 + y / 20)).T
    return labelled(steps.cumsum(axis=-1), y + rng.random(len(y)) if as_numbers else y)


def digits(n_samples: int, as_images: bool = False) -> Data:
    usps = dataset("usps")
    X = usps.X_train[:n_samples].reshape(-1, 16, 16) if as_images else signals("usps", n_samples)
    return labelled(X, usps.y_train[:n_samples])


def recording(length: int) -> Data:
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * length)
    normal, new = np.split(np.sin(np.arange(2 * length) / 16) + noise, 2)
    return Data(([normal[:2000]],), ([normal],), new[:1000], new)


def cases() -> Iterator[Case]:
    def ours(name: str, **options: Any) -> Side:
        return Side(f"sdlrepro:{name}", options)

    own: tuple
    series = ours("ShiftInvariantClassifier", kind="series")
    minirocket = Side(_ROCKETS.format("classification", "MiniRocketClassifier"))
    for shape in [(100, 500), (1000, 128), (5000, 128), (300, 6, 200), (200, 16, 500)]:
        title = f"series {'×'.join(map(str, shape))}"
        yield Case(title, partial(walks, *shape), series, minirocket)
    for n, length in [(100, 500), (1000, 128)]:
        peer = Side(_ROCKETS.format("regression", "MultiRocketRegressor"))
        numbers = partial(walks, n, length, as_numbers=True)
        yield Case(f"numbers {n}×{length}", numbers, ours("ShiftInvariantRegressor"), peer)
        peer = Side(_ROCKETS.format("transformations.collection", "MiniRocket"))
        own = partial(walks, n, length), ours("ShiftInvariantFeatures"), peer, "transform"
        yield Case(f"features {n}×{length}", *own)
    for n, seconds, rate in [(200, 1, 8000), (200, 5, 44100)]:
        peer = Side("benchmarks.peers.mfcc:MFCC", {"rate": rate})
        own = partial(walks, n, seconds * rate), ours("ShiftInvariantClassifier", rate=rate), peer
        yield Case(f"sounds {n}×{seconds} s at {rate} Hz", *own)
    for length in [10_000, 100_000]:
        peer = Side("benchmarks.peers.matrix_profile:MatrixProfile")
        own = partial(recording, length), ours("NoveltyDetector"), peer, "locate"
        yield Case(f"detector {length} steps", *own)
    svc, coding = Side("sklearn.svm:SVC"), {"n_components": 64, "kappa": KAPPA}
    for n in [500, 7291]:
        own = partial(digits, n, as_images=True), ours("ShiftInvariantClassifier"), svc, "predict"
        yield Case(f"images USPS {n}", *own, lambda X: X.reshape(len(X), -1))
        for name in ["SDL", "SRC", "LCKSVD", "FDDL"]:
            yield Case(f"{name} USPS {n}", partial(digits, n), ours(f"{name}Classifier"), svc)
        peer = Side("benchmarks.peers.spams_coding:SpamsCoding", coding)
        own = partial(digits, n), ours("SparseCoding", **coding), peer, "transform"
        yield Case(f"SparseCoding USPS {n}", *own)


def measured(threads: int, *arguments: object) -> dict[str, float]:
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "NUMBA")}
    command = [sys.executable, "-W", "ignore", "-m", "benchmarks.stopwatch"]
    printed = subprocess.check_output(
        [*command, json.dumps(arguments, default=str)], env=os.environ | limits
    )
    return json.loads(printed.splitlines()[-1])


def time_estimators(case: Case, threads: int, folder: Path) -> list[dict[str, float]]:
    data, results = case.data(), []
    (few, all_, one, many), turn = data, case.for_peer
    theirs = Data((turn(few[0]), *few[1:]), (turn(all_[0]), *all_[1:]), turn(one), turn(many))
    for side, own in [(case.ours, data), (case.peer, theirs)]:
        (folder / "data").write_bytes(pickle.dumps(tuple(own)))
        results.append(measured(threads, folder, *side, case.method, threads))
    return results


def time_commands(case: Case, threads: int, folder: Path) -> list[dict[str, float]]:
    """On the models that `time_estimators` left."""
    data, results = case.data(), []
    sdlrepro.save(pickle.loads((folder / case.ours.name).read_bytes()), folder / "model.npz")
    for model in ["model.npz", case.peer.name]:
        own = dict[str, float]()
        for key, samples in [("one", data.one), ("many", data.many)]:
            np.save(folder / "samples.npy", samples)
            found = measured(threads, folder / model, folder / "samples.npy")
            own |= {key: found["seconds"], "MB": found["MB"]}
        results.append(own)
    return results


def print_row(title: str, threads: int, ours: dict[str, float], peer: dict[str, float]) -> None:
    units = {"start": 1, "fit": 1, "one": 1000, "many": 1, "MB": 1}
    cells = [
        f"{float(f'{unit * ours[key]:.3g}'):g} ({ours[key] / peer[key]:.2f})" if key in ours else ""
        for key, unit in units.items()
    ]
    print("|", " | ".join([title, str(threads), *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    asked = parser.parse_args()
    print("| case | threads | start, s | fit, s | one, ms | many, s | peak, MB |")
    for case in cases():
        for threads in asked.threads * any(word in case.title for word in asked.words):
            with tempfile.TemporaryDirectory() as folder:
                print_row(case.title, threads, *time_estimators(case, threads, Path(folder)))
                if case.title.startswith("series") and threads == 1:
                    print_row("  the command", 1, *time_commands(case, 1, Path(folder)))


if __name__ == "__main__":
    main()
