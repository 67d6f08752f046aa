"""The time and memory that the shift-invariant model takes on made-up series, on one thread."""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from sdlrepro import ShiftInvariantClassifier
from sdlrepro.pipeline.usage import peak_mb


def seconds(n_series: int, length: int) -> tuple[float, float]:
    """To fit and to predict random walks in four classes, whose steps differ in size."""
    y = np.arange(n_series) % 4
    steps = np.random.default_rng(0).normal(size=(n_series, length)) * (1 + y[:, None] / 20)
    X, start = steps.cumsum(axis=1), time.process_time()
    model, middle = ShiftInvariantClassifier(random_state=0).fit(X, y), time.process_time()
    model.predict(X)
    return middle - start, time.process_time() - middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, metavar=("N", "LENGTH"), required=True)
    size = parser.parse_args().size
    seconds(20, 50)  # compiling is not counted
    fit, predict = seconds(*size)
    print(f"fit {fit:.1f} s, predict {predict:.1f} s, peak {peak_mb():.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
