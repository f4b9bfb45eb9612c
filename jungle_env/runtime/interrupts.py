"""Letting Ctrl-C through while compiled code runs. Python sees it only between two calls."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar

_SHORT_CALL_SECONDS = 0.01
_GROWTH = 8

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Let `event` cancel this thread's work, since Ctrl-C reaches only the main thread."""
    token = _cancelled.set(event)
    try:
        yield
    finally:
        _cancelled.reset(token)


def stop_if_cancelled() -> None:
    if (event := _cancelled.get()) and event.is_set():
        raise CancelledError


def in_short_calls(work: Callable[[slice], object], count: int, first_size: int) -> None:
    """Call `work` on slices that make up `range(count)`, and that grow while it is quick."""
    start, size = 0, first_size
    while start < count:
        stop_if_cancelled()
        began = time.perf_counter()
        work(slice(start, start + size))
        start += size
        if time.perf_counter() - began < _SHORT_CALL_SECONDS:
            size *= _GROWTH


def call_stoppably(work: Callable[[], object], stop: Callable[[], object]) -> None:
    """Run one long call on another thread. If this one is interrupted, `stop` must end it."""
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(work)
            while not wait([running], timeout=0.1).done:
                stop_if_cancelled()
        finally:
            stop()
        running.result()
