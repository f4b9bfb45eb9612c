"""Playing chunks on threads of this process."""

import logging
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from jungle_agents.loading.outside import undisturbed, until
from jungle_env import JungleError
from jungle_eval.runner.jobs import Work, WorkerPool

# A game has a connection, and may look up a host or write a transcript. The process needs the rest.
_FILES_PER_GAME, _OTHER_FILES = 2, 64


@contextmanager
def thread_pool(job: Work, count: int) -> Iterator[WorkerPool]:
    """For chunks that compute. The block's end waits for those under way."""
    with ThreadPoolExecutor(count) as threads:
        yield WorkerPool(lambda chunk: threads.submit(job.play, chunk), lambda: count)


@contextmanager
def waiting_pool(job: Work, count: int) -> Iterator[WorkerPool]:
    """For games that wait for a model. After the block, none of them makes another call.

    A call may hang, so nothing waits for these threads. Python would, for an executor's, at exit.
    """
    count = _within_file_limit(min(count, job.total_games))
    stopped = threading.Event()
    tasks: SimpleQueue[tuple[Any, Future[Any]] | None] = SimpleQueue()

    def play() -> None:
        for chunk, future in iter(tasks.get, None):
            try:
                with until(stopped):
                    future.set_result(job.apart().play(chunk))
            except BaseException as error:
                future.set_exception(error)

    def submit(chunk: Any) -> Future[Any]:
        future: Future[Any] = Future()
        tasks.put((chunk, future))
        return future

    try:
        for started in range(count):  # All start now, so that a refusal comes before any call.
            try:
                threading.Thread(target=play, daemon=True).start()
            except RuntimeError:
                raise JungleError(
                    f"this machine could start only {started} of {count} threads: "
                    f"lower --concurrency to {max(1, started // 2)}"
                ) from None
        yield WorkerPool(submit, lambda: count)
    finally:
        stopped.set()
        for _ in range(count):
            tasks.put(None)
        with undisturbed():  # This undoes what a game that still waits has done to the process.
            pass


def _within_file_limit(games: int) -> int:
    """Raise the limit on open files as far as these games need, and return how many it holds."""
    if sys.platform == "win32":
        return games
    import resource

    needed = _OTHER_FILES + _FILES_PER_GAME * games
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    if soft != resource.RLIM_INFINITY and soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    fitting = max(1, (limit - _OTHER_FILES) // _FILES_PER_GAME)
    if fitting < games:
        logging.getLogger(__name__).warning(
            "--concurrency is lowered to %d, as only %d files may be open (ulimit -n)",
            fitting,
            hard,
        )
    return fitting
