import threading
import time

import joblib
import numpy  # noqa: F401 (loads BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from sdlrepro._base.threads import in_threads


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_keep_their_order_whatever_joblib_prefers():
    def late(item):
        time.sleep(0.002 * (item % 3))
        return item, threading.get_ident()

    with joblib.parallel_config(prefer="processes"):
        items, threads = zip(*in_threads(late, range(30), 2), strict=True)
    assert items == tuple(range(30)) and len(set(threads)) == 2


def test_maps_that_overlap_give_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        first, second = (in_threads(blas_threads, range(2), 1) for _ in range(2))
        assert next(first) == next(second) == next(first) == {1}
        first.close()
        assert list(second) == [{1}]
        assert blas_threads() == {2}


def test_a_failure_ends_the_map():
    seen = []

    def fail(item):
        seen.append(item)
        raise KeyError(item)

    with pytest.raises(KeyError, match="0"):
        list(in_threads(fail, range(1000), 2))
    assert len(seen) < 20
