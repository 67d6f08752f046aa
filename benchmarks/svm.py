"""One set of 45 SDL-D L models against scikit-learn's Gaussian SVC on MNIST, on one thread.

Both train on the first 50,000 training images and predict the other 10,000, so the test set
plays no part.
"""

import time

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import dataset, require, signals
from sdlrepro import SDLClassifier

N_TRAIN = 50_000


def main() -> None:
    X, y = signals("mnist", 60_000), dataset("mnist").y_train
    ours = SDLClassifier(
        48, mu=1, max_iter=700, hard_fraction=0.5, lambda2=0.1, preprocess=None, random_state=0
    )
    ours.fit(X[:100], y[:100] % 2)  # loads the compiled kernels
    rows = []
    for name, model in [("SDL-D L", ours), ("SVC", SVC(C=10, gamma=1.5, cache_size=1000))]:
        start = time.perf_counter()
        model.fit(X[:N_TRAIN], y[:N_TRAIN])
        fitted = time.perf_counter()
        error = 100 * np.mean(model.predict(X[N_TRAIN:]) != y[N_TRAIN:])
        rows.append((fitted - start, time.perf_counter() - fitted, error))
        print("{}: fit {:.1f} s, predict {:.2f} s, error {:.2f}%".format(name, *rows[-1]))
    fit, predict, error_ratio = np.divide(rows[1], rows[0])
    print(f"fit {fit:.1f}× faster, predict {predict:.1f}× faster")
    require(error_ratio >= 1, "our error is higher than the SVM's")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
