"""One measurement of `benchmarks.speed`. It has a process to itself, and imports little."""

import json
import pickle
import pkgutil
import runpy
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any

from sdlrepro.pipeline.usage import peak_mb

_PATIENCE = 2  # seconds, for which a call is repeated


def best_time(call: Callable[[], object], most: int) -> float:
    times: list[float] = []
    while len(times) < most and sum(times) < _PATIENCE:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def estimator(folder: Path, name: str, options: dict, method: str, threads: int) -> dict[str, Any]:
    """To start is to import it, and to fit and use it on a few samples."""
    started, make = time.perf_counter(), pkgutil.resolve_name(name)
    usual, known = {"n_jobs": threads, "random_state": 0}, signature(make).parameters
    model = make(**options, **{key: value for key, value in usual.items() if key in known})
    few, all_, one, many = pickle.loads((folder / "data").read_bytes())
    getattr(model.fit(*few), method)(one)
    times = {"start": time.perf_counter() - started, "fit": best_time(lambda: model.fit(*all_), 3)}
    use = getattr(model, method)
    times |= {"one": best_time(lambda: use(one), 50), "many": best_time(lambda: use(many), 5)}
    times["MB"] = peak_mb()
    with suppress(pickle.PicklingError):
        (folder / name).write_bytes(pickle.dumps(model))
    return times


def command(model: str, samples: str) -> dict[str, Any]:
    """`sdlrepro predict`, or for a pickle the least that a script would do."""
    started = time.perf_counter()
    with suppress(SystemExit):
        if model.endswith(".npz"):
            sys.argv[1:] = ["predict", model, samples]
            runpy.run_module("sdlrepro", run_name="__main__")
        import numpy as np

        print(*pickle.loads(Path(model).read_bytes()).predict(np.load(samples)), sep="\n")
    return {"seconds": time.perf_counter() - started, "MB": peak_mb()}


if __name__ == "__main__":
    first, *others = json.loads(sys.argv[1])
    result = estimator(Path(first), *others) if Path(first).is_dir() else command(first, *others)
    print(json.dumps(result))
