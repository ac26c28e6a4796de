"""Running a learner's independent pieces of work on several cores."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from mldata._support.checks import check_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def thread_count(n_jobs: int | None) -> int:
    """``n_jobs`` as a count. None means as many threads as BLAS may use now, which outer runs limit."""
    if check_jobs(n_jobs) is None:
        return min((library["num_threads"] for library in _blas().info()), default=1)
    return int(effective_n_jobs(n_jobs))


def map_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Map in threads that each get one BLAS thread. For numpy, scipy and numba code, which frees the GIL."""
    items = list(items)
    threads = thread_count(n_jobs)
    cancelled = threading.Event()
    # Even a lone item gets one BLAS thread: on a busy machine, small threaded products are many times slower.
    with _blas().limit(limits=1):
        if threads == 1 or len(items) < 2:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "cancelled", cancelled))
        try:
            return list(pool.map(function, items))
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def check_cancelled() -> None:
    """End a long piece of `map_threads` work whose caller has failed or been interrupted."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


def map_processes(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Map through joblib, serially for None. For estimators that a user supplies.

    Threads would not do for those: libsvm and liblinear share one random generator per process.
    """
    return list(Parallel(n_jobs=check_jobs(n_jobs))(delayed(function)(item) for item in items))
