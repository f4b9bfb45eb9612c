"""Playing chunks in local processes.

Each is a new interpreter that is spoken to over pipes. A forked one could hang in PyTorch's
threads, and one from `multiprocessing` would run the caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import LifoQueue, SimpleQueue
from typing import Any, BinaryIO

from jungle_eval.workers.jobs import ATTEMPTS, PackedJob, Played, keeps_dying

# The pipes are set aside before any import, so that nothing that prints or reads can disturb them.
_START = """
import os, sys
orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from jungle_eval.workers.local_pool import serve
serve(orders, replies)
"""


@dataclass(frozen=True)
class Workers:
    """`start` begins a chunk. `room` says how many may be under way at once."""

    start: Callable[[int], Future[Played | Exception]]
    room: Callable[[], int]


@contextmanager
def local_workers(job: PackedJob, count: int) -> Iterator[Workers]:
    workers = [_Worker(job) for _ in range(count)]
    idle: LifoQueue[_Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def play(chunk: int) -> Played | Exception:
        worker = idle.get()
        try:
            return worker.play(chunk)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        # A second chunk waits for each worker, so that none idles while results are saved.
        yield Workers(lambda chunk: threads.submit(play, chunk), lambda: 2 * count)
    finally:
        for worker in workers:
            worker.dismiss()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.bury()


class _Worker:
    """A process that starts when it is first needed, and again if it dies."""

    def __init__(self, job: PackedJob) -> None:
        self._job, self._dismissed, self._lock = job, False, threading.Lock()
        self._process: Any = None

    def play(self, chunk: int) -> Played | Exception:
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._dismissed:
                    break
                orders = [chunk] if self._process else [self._job, chunk]
                process = self._process = self._process or self._launch()
            try:
                for order in orders:
                    pickle.dump(order, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.bury()
        return keeps_dying(chunk)

    def _launch(self) -> Any:
        return subprocess.Popen(
            [sys.executable, "-u", "-c", _START, *map(str, self._job.import_path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OMP_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the tournament to handle.
        )

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process:
                self._process.kill()

    def bury(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError):  # Orders may be left in its pipe.
                process.__exit__(None, None, None)
            process.wait()


def serve(orders: BinaryIO, replies: BinaryIO) -> None:
    """A worker's life: one job, then chunk numbers."""
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(orders))
        finally:
            os._exit(0)  # The tournament is gone, so stop even in the middle of a chunk.

    threading.Thread(target=listen, daemon=True).start()
    job = inbox.get()
    while True:
        pickle.dump(job.play(inbox.get()), replies)
        replies.flush()
