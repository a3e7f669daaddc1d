"""Sharing one photo's work among the cores. OpenCV lets other threads run while it computes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

# The Python between OpenCV's calls runs one thread at a time, so more threads only get in each other's way.
_MOST_THREADS = 3


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. It follows OpenCV's thread count, which a batch's workers set to one."""
    threads = min(cv2.getNumThreads(), _MOST_THREADS, len(items))
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
