"""Waiting for a language model from any thread, even one that runs an event loop itself."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

_starting = threading.Lock()
# A run with `--concurrency` sets this, to play other games meanwhile and to stop further calls.
around_call: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "around_call", default=nullcontext
)


def waiting() -> AbstractContextManager[None]:
    """Mark a block that calls a model. It raises KeyboardInterrupt if the run has stopped."""
    return around_call.get()()


def awaited(call: Awaitable[Any]) -> Any:
    """Run an awaitable on the one shared loop, since an async client is bound to its first."""

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await call, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop for everybody.
            return None, error

    with _starting:
        future = asyncio.run_coroutine_threadsafe(outcome(), _loop_of(os.getpid()))
    try:
        result, error = future.result()
    finally:
        future.cancel()
    if error:
        raise error
    return result


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """Start this process's event loop. A forked process needs its own, as it has no threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
