"""Sharing work between threads, in a way that leaves the results as they are."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from numbers import Integral
from typing import TypeVar

from joblib import effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAITING_PER_THREAD = 4  # results that may wait for a slower one before them
_POLL_SECONDS = 0.05
_PIECE_WORK = 2**29  # multiplications, or a few tenths of a second

_lock, _limit, _holders = threading.Lock(), ExitStack(), list[None]()
_worker = threading.local()


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one unless joblib is told otherwise, and −1 is every core."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    with parallel_config(backend="threading"):
        return effective_n_jobs(n_jobs)


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first caller sets it and the last one lifts it."""
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()


def stop_if_abandoned() -> None:
    """Long tasks call this between steps, so that they end soon after an error or a Ctrl-C."""
    if (abandoned := getattr(_worker, "abandoned", None)) and abandoned.is_set():
        raise CancelledError


def in_pieces(n_items: int, work: float) -> Iterator[slice]:
    """Cut a kernel's `work`, in multiplications, into runs that Ctrl-C can come between."""
    size = max(int(n_items * _PIECE_WORK / max(work, 1)), 1)
    for first in range(0, n_items, size):
        stop_if_abandoned()
        yield slice(first, min(first + size, n_items))


def interruptibly(function: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """Wait for compiled code that frees the GIL, and that ends soon after a call of `stop`."""
    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(function)
            while not wait([outcome], _POLL_SECONDS).done:
                stop_if_abandoned()
        finally:
            stop()
    return outcome.result()


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Map in order. BLAS gets one thread for each task, so results do not depend on `n_jobs`."""
    n_threads = count_threads(n_jobs)
    with one_blas_thread():
        if n_threads == 1 or (isinstance(items, Sized) and len(items) == 1):
            yield from map(function, items)
            return
        # joblib's pool polls every 10 ms, which is longer than many of our maps take.
        abandoned, started = threading.Event(), deque[Future[Result]]()
        pool = ThreadPoolExecutor(n_threads, "", setattr, (_worker, "abandoned", abandoned))
        try:
            for item in items:
                started.append(pool.submit(function, item))
                if len(started) > _WAITING_PER_THREAD * n_threads:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
