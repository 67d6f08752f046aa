"""Data, timing and printing for the benchmarks."""

import os
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sdlrepro.benchmark.sources.builtin import SOURCES, checksums_of
from sdlrepro.benchmark.sources.download import fetch
from sdlrepro.benchmark.sources.readers import load_mnist, load_usps
from sdlrepro.data.dataset import Dataset
from sdlrepro.data.images import read_grey
from sdlrepro.data.preprocessing import preprocess
from sdlrepro.replication.schema import BRODATZ, BRODATZ_URLS
from sdlrepro.replication.textures.album import bundled_image
from sdlrepro.replication.textures.patches import random_patches

KAPPA = 0.15
TEXTURES = ("D5", "D92")


def downloaded(name: str) -> Path:
    """The folder of a public data set, in the workflow's download cache."""
    folder, mirror = Path("downloads", name), os.environ.get("SDLREPRO_MIRROR")
    urls: Sequence[str]
    if name == "brodatz":
        checksums = {f"{texture}.gif": BRODATZ[texture] for texture in TEXTURES}
        urls = BRODATZ_URLS
    else:
        checksums, urls = checksums_of(name), SOURCES[name].base_urls
    for file, checksum in checksums.items():
        fetch(f"{name}/{file}", folder / file, checksum, urls, mirror=mirror)
    return folder


@cache
def dataset(name: str) -> Dataset:
    return {"mnist": load_mnist, "usps": load_usps}[name](downloaded(name))


def signals(name: str, n_samples: int) -> np.ndarray:
    """Centred unit-norm float64 signals: digits, or patches of two textures or of a photograph."""
    if name == "patches":
        textures = [read_grey(downloaded("brodatz") / f"{texture}.gif") for texture in TEXTURES]
        raw = random_patches(textures, 12, n_samples, seed=0)
    elif name == "photograph":
        raw = random_patches([bundled_image("camera")], 8, n_samples, seed=0)
    else:
        raw = dataset(name).X_train[:n_samples]
    return preprocess(raw, "center-normalize", np.float64)


def energy(X: np.ndarray, atoms: np.ndarray, codes: np.ndarray, kappa: float = KAPPA) -> float:
    return float((np.sum((X - codes @ atoms) ** 2) + kappa * np.abs(codes).sum()) / len(X))


def seconds(*calls: Callable[[], object], repeats: int = 7) -> list[float]:
    """The best time of each call. They take turns, so that drift in the machine hits all alike."""
    times = np.empty((repeats, len(calls)))
    for index in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[index[1]]()
        times[index] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def require(condition: bool, message: str) -> None:
    """A ratio means nothing unless both sides solved the same problem."""
    if not condition:
        raise SystemExit(f"Benchmark invalid: {message}")
