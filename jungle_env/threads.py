"""Running a kernel on several slices of a batch at once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")

MAX_THREADS = 256


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="junglefeest")


# A forked child inherits the pool but not its threads, and would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def map_slices(work: Callable[[int, int], Result], count: int, threads: int) -> list[Result]:
    """`work(start, stop)` for even slices of `range(count)`, the first on this thread."""
    threads = min(threads, count)
    if threads <= 1:
        return [work(0, count)]
    first, *others = pairwise(count * part // threads for part in range(threads + 1))
    futures = [_pool().submit(work, *bounds) for bounds in others]
    try:
        results = [work(*first)]
    except BaseException:
        wait(futures)
        raise
    return results + [future.result() for future in futures]
