"""examples/restore_photograph.py against the same recipe on SPAMS, from picture to picture.

Both learn from the same patches, in as many batches of the same size, on one thread. Name denoise
or inpaint to run only that.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import spams
from skimage import color, data
from skimage.metrics import peak_signal_noise_ratio
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.common import require
from examples import restore_photograph as recipe
from examples.restore_photograph import examples_from, image_of, patches_of
from sdlrepro import SparseCoding
from sdlrepro.learning.dictionary import BATCH_SIZE


def learn(image: np.ndarray, **options: Any) -> np.ndarray:
    steps = {"batchsize": BATCH_SIZE, "iter": recipe.N_EXAMPLES // BATCH_SIZE}
    X = np.asfortranarray(examples_from(image).T)
    return spams.trainDL(X, K=recipe.N_ATOMS, **steps, **options, numThreads=1, verbose=False)


def denoise(noisy: np.ndarray) -> np.ndarray:
    D, patches = learn(noisy, mode=4, lambda1=recipe.MAX_ERROR), patches_of(noisy)
    means = patches.mean(axis=1, keepdims=True)
    codes = spams.omp((patches - means).T, D, eps=recipe.MAX_ERROR, numThreads=1)
    return image_of(means + codes.T @ D.T, noisy.shape)


def inpaint(damaged: np.ndarray, observed: np.ndarray, other: np.ndarray) -> np.ndarray:
    D = learn(other, mode=2, lambda1=recipe.LEARNING_KAPPA / 2)
    patches, mask = patches_of(damaged), patches_of(observed)
    means = patches.mean(axis=1, keepdims=True, where=mask)
    # SPAMS scales λ by the share that is observed. Scaling the signal alike undoes that.
    shares = mask.mean(axis=1, keepdims=True)
    X = shares * (patches - means)
    codes = spams.lassoMask(X.T, D, mask.T, lambda1=recipe.FILLING_KAPPA / 2, numThreads=1)
    return np.where(observed, damaged, image_of(means + codes.T @ D.T / shares, damaged.shape))


def row(theirs: Callable[..., np.ndarray], photograph: np.ndarray, *given: np.ndarray) -> list:
    qualities, times = [], []
    for restore in (theirs, getattr(recipe, theirs.__name__)):
        start = time.perf_counter()
        restored = restore(*given)
        times.append(time.perf_counter() - start)
        qualities.append(peak_signal_noise_ratio(photograph, restored, data_range=1))
    require(qualities[1] > qualities[0] - 0.1, f"SPAMS restores better: {qualities} dB")
    return [theirs.__name__, *qualities, *times, f"{times[0] / times[1]:.1f}×"]


if __name__ == "__main__":
    SparseCoding().partial_fit(np.eye(2))  # these two load the kernels
    SparseCoding(algorithm="omp", max_error=0).partial_fit(np.eye(2))
    photograph = data.camera() / 255
    noisy, damaged, observed = recipe.spoil(photograph)
    tasks: dict[str, Any] = {
        "denoise": (denoise, photograph, noisy),
        "inpaint": (inpaint, photograph, damaged, observed, color.rgb2gray(data.astronaut())),
    }
    with threadpool_limits(1):
        rows = [row(*tasks[name]) for name in sys.argv[1:] or tasks]
    header = ["", "SPAMS, dB", "ours, dB", "SPAMS, s", "ours, s", "ratio"]
    print(tabulate(rows, header, "pipe", floatfmt=".2f"))
