"""A few threads for numpy's and Arrow's work on the pieces of a file."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4


def _thread_count() -> int:
    """A worker of joblib or Dask has its share of the cores in OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(_MOST_THREADS, cores, int(share) if share.isdecimal() else cores))


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], *, fewest: int = 5) -> Iterator[Result]:
    """``map``, never far ahead of whoever takes the results. Threads pay from ``fewest`` items on."""
    if len(items) < fewest or (threads := _thread_count()) == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
