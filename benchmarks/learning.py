"""Dictionary learning against SPAMS, and how training scales with threads, samples and classes."""

import tracemalloc
from collections.abc import Callable

import numpy as np
import spams
from threadpoolctl import threadpool_limits

from benchmarks.common import KAPPA, dataset, energy, require, seconds, signals
from sdlrepro import SDLClassifier, sparse_code
from sdlrepro.learning.dictionary import learn_dictionary


def reconstructive() -> None:
    """The time to reach the objective of 100 iterations of `spams.trainDL`, on USPS with k = 64."""
    X = signals("usps", 7291)

    def theirs() -> np.ndarray:
        return spams.trainDL(X.T, K=64, lambda1=KAPPA / 2, iter=100, numThreads=1, verbose=False).T

    def ours(n_steps: int) -> np.ndarray:
        return learn_dictionary(X, 64, KAPPA, n_steps, np.random.default_rng(0))

    def objective(D: np.ndarray) -> float:
        return energy(X, D, sparse_code(X, D, KAPPA))

    goal = objective(theirs())
    n_steps = next((n for n in range(10, 500, 10) if objective(ours(n)) <= goal), 0)
    require(n_steps > 0, "we never reach the objective of SPAMS")
    mine, peer = seconds(lambda: ours(n_steps), theirs, repeats=3)
    print(f"objective {goal:.5f}: {mine:.2f} s ({n_steps} steps), SPAMS {peer:.2f} s")
    print(f"  {mine / peer:.2f} of the time of SPAMS")


def threads() -> None:
    X, y = signals("usps", 7291), dataset("usps").y_train
    one, two = (SDLClassifier(48, mu=1, max_iter=150, random_state=0, n_jobs=n) for n in (1, 2))
    serial, parallel = seconds(lambda: one.fit(X, y), lambda: two.fit(X, y), repeats=2)
    require(np.array_equal(one.components_, two.components_), "the models differ")
    print(f"n_jobs=1 {serial:.1f} s, n_jobs=2 {parallel:.1f} s: {serial / parallel:.2f}× faster")


def samples() -> None:
    """Odd against even digits on MNIST, with as many passes over 6,000 images as over 60,000."""
    X, y = dataset("mnist").X_train, dataset("mnist").y_train % 2
    few, all_ = (SDLClassifier(mu=1, max_iter=n // 25, random_state=0) for n in (6000, 60000))
    fits = seconds(lambda: few.fit(X[:6000], y[:6000]), lambda: all_.fit(X, y), repeats=2)
    predicts = seconds(lambda: all_.predict(X[:6000]), lambda: all_.predict(X), repeats=3)
    print(
        f"10× the samples: fit {fits[1] / fits[0]:.1f}×, predict {predicts[1] / predicts[0]:.1f}×"
    )
    for n in (6000, 60000):
        tracemalloc.start()
        all_.predict(X[:n])
        print(
            f"  predicting {n} allocates at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()


def classes() -> None:
    """The same 2,000 USPS images, dealt into more and more classes."""
    X = signals("usps", 2000)

    def fit(n_classes: int) -> Callable[[], object]:
        model = SDLClassifier(100, multiclass="softmax", solver="task-driven", mu=1, random_state=0)
        return lambda: model.fit(X, np.arange(len(X)) % n_classes)

    times = seconds(fit(10), fit(100), fit(1000), repeats=2)
    print("task-driven, with 10, 100 and 1,000 classes: {:.1f}, {:.1f} and {:.1f} s".format(*times))


if __name__ == "__main__":
    with threadpool_limits(1):
        reconstructive()
        threads()
        samples()
        classes()
