"""Letting Ctrl-C through while compiled code runs. Python sees it only between two calls."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

_SHORT_CALL_SECONDS = 0.01
_GROWTH = 8


def in_short_calls(work: Callable[[slice], object], count: int, first_size: int) -> None:
    """Call `work` on slices that make up `range(count)`, and that grow while it is quick."""
    start, size = 0, first_size
    while start < count:
        began = time.perf_counter()
        work(slice(start, start + size))
        start += size
        if time.perf_counter() - began < _SHORT_CALL_SECONDS:
            size *= _GROWTH


def call_stoppably(work: Callable[[], object], stop: Callable[[], object]) -> None:
    """Run one long call on another thread. If this one is interrupted, `stop` must end it."""
    if threading.current_thread() is not threading.main_thread():
        work()
        return
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(work)
            while not running.done():
                # Waiting without a limit cannot be interrupted on Windows.
                wait([running], timeout=0.1)
        finally:
            stop()
        running.result()
