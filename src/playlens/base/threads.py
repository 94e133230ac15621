"""The cores that playlens may use, and keeping the libraries' own thread pools off them.

Those pools split each small operation between threads that spin while they wait for each other, so
one busy core stalls them all. playlens gives whole pictures, stages or folds to a thread instead.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_THREADS = 8  # each has its own working memory


def cores() -> int:
    """Within a container's CPU quota, the process's affinity, and OMP_NUM_THREADS."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else _allowed()


@cache
def _allowed() -> int:
    import joblib

    return int(joblib.cpu_count())


@contextmanager
def single_threaded() -> Iterator[None]:
    import cv2
    import scipy.linalg  # noqa: F401  # its BLAS is not NumPy's, and can be limited only once loaded

    usual = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(usual)


def in_parallel(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """In the items' order. `work` must not call this in turn."""
    return _pool(os.getpid(), min(cores(), MOST_THREADS)).map(work, items)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since threads don't survive a fork."""
    return ThreadPoolExecutor(threads)
