"""Sharing one photo's work among the cores. OpenCV lets other threads run while it computes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

# The Python between OpenCV's calls runs one thread at a time, so more threads only get in each other's way.
_MOST_THREADS = 3
_LEAST_PIXELS = 30_000
_threads = ContextVar("threads", default=1)


@contextmanager
def using_cores(every: bool) -> Iterator[None]:
    """Let `in_threads` use every core, or one. OpenCV's own threads are off, so as not to compete."""
    before, token = (
        cv2.getNumThreads(),
        _threads.set(min(cv2.getNumberOfCPUs(), _MOST_THREADS) if every else 1),
    )
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
        _threads.reset(token)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], pixels: float) -> list[Result]:
    """`work` on each item, in order.

    `pixels` is how many they cover together. Small items are mostly Python, and quicker one by one.
    """
    threads = min(_threads.get(), len(items))
    if threads <= 1 or pixels < _LEAST_PIXELS * len(items):
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
