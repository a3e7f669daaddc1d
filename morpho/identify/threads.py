"""Keeping linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Our matrices are small. On a busy machine, threads that wait for each other cost ten times the work."""
    with threadpool_limits(1, "blas"):
        yield
