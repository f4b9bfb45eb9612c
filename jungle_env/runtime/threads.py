"""Running a kernel on several slices of a batch at once."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from jungle_env.runtime.interrupts import cancelled_by

MAX_THREADS = 256


def usable_cores() -> int:
    """Count the cores that this process may run on. A cluster's job gets only some of a node's."""
    allotted = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allotted or 1, MAX_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="junglefeest")


# A forked child inherits the pool but not its threads, and would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_slices(
    work: Callable[[slice], object], count: int, threads: int, worth_a_thread: int
) -> None:
    """Call `work` on slices that make up `range(count)`, with a thread for each `worth_a_thread`.

    Each thread, this one too, takes the next slice when it is free, so a core that is slow or
    late to wake up does not hold the others back.
    """
    threads = min(threads, count // worth_a_thread)
    if threads <= 1:
        work(slice(0, count))
        return
    waiting = iter(_shrinking_slices(count, threads, max(1, worth_a_thread // 4)))
    cancelled = threading.Event()

    def take_slices() -> None:
        for part in waiting:
            if not cancelled.is_set():
                work(part)

    def assist() -> None:
        with cancelled_by(cancelled):
            take_slices()

    assistants = [_pool().submit(assist) for _ in range(threads - 1)]
    try:
        take_slices()
        for assistant in assistants:
            if not assistant.cancel():  # One that has not even begun is not waited for.
                assistant.result()
    except BaseException:
        cancelled.set()
        for assistant in assistants:
            if not assistant.cancel():
                assistant.exception()
        raise


def _shrinking_slices(count: int, threads: int, smallest: int) -> list[slice]:
    """Split a range into slices that shrink, so that calls are few and threads end together."""
    slices, start = [], 0
    while start < count:
        stop = min(count, start + max(smallest, (count - start) * 9 // (10 * threads)))
        slices.append(slice(start, stop))
        start = stop
    return slices
