"""Playing chunks on threads of this process."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from jungle_agents.loading.bot_folders import restore_own_folder
from jungle_agents.loading.global_seeds import save_generators
from jungle_agents.text.awaiting import around_call
from jungle_env import JungleError
from jungle_eval.runner.jobs import Work, WorkerPool

# A game needs a connection, and one more file to look up a host or to write a transcript.
_FILES_PER_GAME, _OTHER_FILES = 2, 64


@contextmanager
def thread_pool(job: Work, count: int) -> Iterator[WorkerPool]:
    """Play chunks of compiled agents in parallel. The block's end waits for those under way."""
    with ThreadPoolExecutor(count) as threads:
        yield WorkerPool(lambda chunk: threads.submit(job.play, chunk), lambda: count)


@contextmanager
def waiting_pool(job: Work, count: int) -> Iterator[WorkerPool]:
    """Overlap games that wait for a language model. After the block, none makes another call.

    A call may hang, so these are daemon threads. Python would wait for an executor's at exit.
    """
    count = _within_file_limit(min(count, job.total_games))
    turns = _Turns()
    tasks: SimpleQueue[tuple[Any, Future[Any]] | None] = SimpleQueue()

    def play() -> None:
        for chunk, future in iter(tasks.get, None):
            try:
                with turns.playing():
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
        turns.stop()
        for _ in range(count):
            tasks.put(None)


class _Turns:
    """Runs one game at a time, while the others wait for their model.

    So games can share an agent, and each has its own global random numbers, as it would alone.
    """

    def __init__(self) -> None:
        self._lock, self._is_stopped = threading.Lock(), False
        self._last, self._restorers = threading.get_ident(), dict[int, Callable[[], None]]()

    @contextmanager
    def playing(self) -> Iterator[None]:
        around_call.set(self._waiting)
        self._take()
        try:
            with self._unless_stopped():
                yield
        finally:
            self._lock.release()

    def stop(self) -> None:
        """Refuse further calls, and give the caller its own generators back."""
        self._is_stopped = True
        self._take()
        self._lock.release()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        with self._unless_stopped():
            around_call.set(self._unless_stopped)  # Each retry of the call checks again.
            self._lock.release()
            try:
                yield
            finally:
                self._take()
                around_call.set(self._waiting)

    @contextmanager
    def _unless_stopped(self) -> Iterator[None]:
        if self._is_stopped:
            raise KeyboardInterrupt  # Any other exception would be blamed on the agent.
        yield

    def _take(self) -> None:
        self._lock.acquire()
        if self._last != (thread := threading.get_ident()):
            self._restorers[self._last], self._last = save_generators(), thread
            if restore := self._restorers.pop(thread, None):
                restore()
            restore_own_folder()


def _within_file_limit(games: int) -> int:
    """Raise the limit on open files as far as these games need, and return how many it holds."""
    try:
        import resource
    except ModuleNotFoundError:  # Windows has no such limit.
        return games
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
