"""Running a kernel on several slices of a batch at once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")

MAX_THREADS = 256
_SMALLEST_SLICE = 4096


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="junglefeest")


# A forked child inherits the pool but not its threads, and would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def map_slices(work: Callable[[int, int], Result], count: int, threads: int) -> list[Result]:
    """`work(start, stop)` for slices that make up `range(count)`, with the results in order.

    Each thread, this one too, takes the next slice when it is free, so a core that is slow or
    late to wake up does not hold the others back.
    """
    threads = min(threads, count)
    if threads <= 1:
        return [work(0, count)]
    slices = _shrinking_slices(count, threads)
    waiting, results = iter(slices), {}

    def take_slices() -> None:
        for bounds in waiting:
            results[bounds] = work(*bounds)

    futures = [_pool().submit(take_slices) for _ in range(threads - 1)]
    try:
        take_slices()
    finally:
        wait(futures)
    for future in futures:
        future.result()
    return [results[bounds] for bounds in slices]


def _shrinking_slices(count: int, threads: int) -> list[tuple[int, int]]:
    """Large ones first, for few calls, and small ones last, so that the threads end together."""
    smallest, starts = min(_SMALLEST_SLICE, -(-count // threads)), [0]
    while (left := count - starts[-1]) > 0:
        starts.append(starts[-1] + min(left, max(smallest, left // (2 * threads))))
    return list(pairwise(starts))
