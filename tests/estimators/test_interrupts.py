"""Ctrl-C is answered in the middle of work that would go on for many minutes."""

import os
import signal
import threading

import numpy as np
import pytest

from sdlrepro import SDLClassifier, SparseCoding, sparse_code, supervised_code
from sdlrepro._base import threads
from sdlrepro.coding import solvers


@pytest.fixture(scope="module")
def dense():
    rng = np.random.default_rng(0)
    # Many signals, each quick: the one in hand is finished before the answer comes.
    return rng.normal(size=(12000, 361)), rng.normal(size=(512, 361)) / 19


def transform(X, D, n_jobs, penalty="l1"):
    coder = SparseCoding(2, 0.001, penalty, n_jobs=n_jobs, tol=1).fit(X[:2])
    coder.components_ = D
    return lambda: coder.transform(X)


CALLS = {
    "lasso": lambda X, D, n: lambda: sparse_code(X, D, 0.001, n_jobs=n),
    "fpc": lambda X, D, n: lambda: sparse_code(X, D, 0.001, algorithm="fpc", n_jobs=n),
    "supervised": lambda X, D, n: (
        lambda: supervised_code(X, D, D[:, 0], 0, lambda0=1, kappa=0.001, n_jobs=n)
    ),
    "omp": lambda X, D, n: lambda: sparse_code(X, D, algorithm="omp", max_error=0, n_jobs=n),
    "masked": lambda X, D, n: lambda: sparse_code(X, D, 0.001, mask=X > -0.3, n_jobs=n),
    "transform": transform,
    "l0": lambda X, D, n: transform(X, D, n, "l0"),
    "dictionary": lambda X, D, n: lambda: SparseCoding(512, 0.001, n_jobs=n).fit(X),
    "classifier": lambda X, D, n: (
        lambda: SDLClassifier(512, 1e-4, n_jobs=n).fit(X, np.arange(len(X)) % 3)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_ends_the_work_and_its_threads(name, n_jobs, dense):
    sparse_code([[1.0]], [[1.0]], 1)  # compiles
    sparse_code([[1.0]], [[1.0]], algorithm="omp", max_error=0)
    call, before = CALLS[name](*dense, n_jobs), threading.active_count()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.6, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)
    assert threading.active_count() == before


def test_the_coder_ends_when_it_is_told_to(monkeypatch):
    def stop_at_once(function, stop):
        stop()
        finished.append(function())
        raise KeyboardInterrupt

    finished, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(solvers, "interruptibly", stop_at_once)
    with pytest.raises(KeyboardInterrupt):
        sparse_code(rng.normal(size=(3000, 784)), rng.normal(size=(500, 784)) / 28, 0.001)
    assert finished[0] < 100


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["stochastic", "batch", "task-driven"])
def test_work_that_is_cut_into_pieces_gives_the_same_model(solver, digits, monkeypatch):
    def scores():
        model = SDLClassifier(
            6, model="bilinear", solver=solver, mu=1, max_iter=3, rec_iter=3, random_state=0
        )
        return model.fit(digits[0], digits[1] > 6).decision_function(digits[2])

    whole = scores()
    monkeypatch.setattr(solvers, "_BRIEF_WORK", 5000)
    monkeypatch.setattr(threads, "_PIECE_WORK", 5000)
    np.testing.assert_array_equal(scores(), whole)
